//! Tries every route in the OpenAPI as every kind of caller. The rules are in routes.txt.

use std::collections::BTreeSet;

use deuce_testkit::{Call, Client, Club, PASSWORD, Player, day, text, window};
use reqwest::{Method, multipart};
use serde_json::{Value, json};

use crate::app::{Backend, run};

on_both_backends!(each_route_lets_in_those_whom_its_row_names_and_nobody_else);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    Anonymous,
    Stranger,
    OtherManager,
    Member,
    Owner,
    Manager,
}

fn allowed(word: &str) -> &'static [Who] {
    use Who::*;
    match word {
        "anyone" => &[Anonymous, Stranger, OtherManager, Member, Owner, Manager],
        "signed-in" => &[Stranger, OtherManager, Member, Owner, Manager],
        "club" => &[Member, Owner, Manager],
        "clubmates" => &[Member, Manager],
        "holder" => &[Owner, Manager],
        "owner" => &[Owner],
        "manager" => &[Manager],
        "any-manager" => &[OtherManager, Manager],
        "operator" | "nobody" => &[],
        _ => panic!("{word} names no callers"),
    }
}

struct Row {
    who: &'static str,
    method: Method,
    path: &'static str,
    body: &'static str,
    status: Option<u16>,
}

fn rows() -> impl Iterator<Item = Row> {
    let lines = include_str!("routes.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (mut rest, status) = line
            .split_once(" -> ")
            .map_or((line, None), |(row, status)| (row, status.parse().ok()));
        let [who, method, path] = [(); 3].map(|()| {
            let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
            rest = after.trim_start();
            word
        });
        Row { who, method: method.parse().unwrap(), path, body: rest, status }
    })
}

/// Without the query, and without the names of the parameters.
fn shape(method: &str, path: &str) -> String {
    let segments = path.trim_start_matches("/api/v1").split('?').next().unwrap().split('/');
    let unnamed: Vec<_> = segments.map(|it| if it.starts_with('{') { "{}" } else { it }).collect();
    format!("{} {}", method.to_uppercase(), unnamed.join("/"))
}

#[test]
fn every_route_has_a_row_which_agrees_on_whether_it_is_public() {
    run(async {
        let client = Backend::Embedded.operator().await;
        let api = client.outside(Method::GET, "/q/openapi").await.expect(200);
        let mut documented = BTreeSet::new();
        for (path, operations) in api["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                documented.insert((shape(method, path), operation["security"] == json!([{}])));
            }
        }
        let listed = rows().map(|row| {
            (shape(row.method.as_str(), row.path), matches!(row.who, "anyone" | "nobody"))
        });
        let apart = Vec::from_iter(&documented ^ &BTreeSet::from_iter(listed));
        assert!(
            apart.is_empty(),
            "routes.txt and the OpenAPI differ in (route, public): {apart:?}"
        );
    });
}

fn with_file(call: Call, name: &str) -> Call {
    let bytes: &[u8] = match name {
        "list.csv" => b"Name,Email\nListed Example,listed@example.org\n",
        _ => b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;",
    };
    let file = multipart::Part::bytes(bytes).file_name(name.to_owned());
    call.with(|request| request.multipart(multipart::Form::new().part("file", file)))
}

/// A field of the answer to a call that must succeed.
async fn made(call: Call, field: &str) -> String {
    let answer = call.wait().await;
    assert!(answer.status < 300, "{answer:?}");
    text(&answer.body[field])
}

/// A club with a court and a member who does nothing, by the names that a row has for them.
async fn premises(club: &Club) -> [(&'static str, String); 3] {
    let spare =
        made(club.operator.post(club.path("/members"), json!({"name": "Spare"})), "memberId");
    [
        ("theirClub", club.id.clone()),
        ("theirCourt", club.court(0).await),
        ("theirSpare", spare.await),
    ]
}

async fn belongings(club: &Club, owner: &Player, spare: &str) -> Vec<(&'static str, String)> {
    let add = |path, body: Value| club.operator.post(club.path(path), body);
    let upload = |path| with_file(club.operator.act(club.path(path)), "list.csv");
    let credit =
        || club.operator.post(format!("/wallets/{}/credits", owner.id), json!({"amount": 500}));
    let (morning, mut doubles) =
        (window(&day(2), "09:00", "10:00"), window(&day(2), "18:00", "20:00"));
    doubles["players"] = 4.into();
    let applicant =
        json!({"clubId": club.id, "name": "New", "email": "a@example.org", "password": PASSWORD});
    let invited = made(add("/members", json!({"name": "Invited"})), "memberId").await;
    let saga = credit().await.header("deuce-saga-id").to_owned();
    club.operator.put(club.path("/wallet-policy"), json!({"approvalAbove": 100})).await.expect(200);
    let feed = made(owner.act("/calendar-feed"), "path").await;
    vec![
        ("club", club.id.clone()),
        ("owner", owner.id.clone()),
        ("ownerEmail", owner.email.clone()),
        ("spare", spare.to_owned()),
        ("password", PASSWORD.to_owned()),
        ("day", day(2)),
        ("later", day(9)),
        ("saga", saga),
        ("letter", "court.unknown".to_owned()),
        ("feed", feed.rsplit('/').next().unwrap().to_owned()),
        ("refreshToken", made(owner.login(&owner.email, PASSWORD), "refreshToken").await),
        (
            "code",
            made(club.operator.act(format!("/members/{invited}/invitation-code")), "code").await,
        ),
        ("applicant", made(owner.post("/auth/register", applicant), "memberId").await),
        ("category", made(add("/court-categories", json!({"name": "Clay"})), "categoryId").await),
        ("block", made(add("/blocks", json!({"from": day(8), "to": day(8)})), "blockId").await),
        ("booking", made(owner.post("/bookings", morning.clone()), "bookingId").await),
        ("waiting", made(owner.post("/waiting-list", morning), "entryId").await),
        ("request", made(owner.post("/partner-requests", doubles), "partnerRequestId").await),
        (
            "transfer",
            made(owner.post("/transfers", json!({"to": spare, "amount": 1})), "transferId").await,
        ),
        ("approval", made(credit(), "approvalId").await),
        ("otherApproval", made(credit(), "approvalId").await),
        ("document", made(upload("/documents"), "contentId").await),
        ("import", made(upload("/imports?dryRun=true"), "importId").await),
    ]
}

/// The status and the body. A stream's body is left unread.
async fn attempt(client: &Client, row: &Row, names: &[&(&str, String)]) -> (u16, String) {
    let fill = |text: &str| {
        names
            .iter()
            .fold(text.to_owned(), |text, (name, id)| text.replace(&format!("{{{name}}}"), id))
    };
    let call = client.call(row.method.clone(), fill(row.path)).wait();
    let answer = match row.body.strip_prefix('@') {
        Some(file) => with_file(call, file),
        None => call.header("content-type", "application/json").with(|it| it.body(fill(row.body))),
    };
    let answer = answer.open().await;
    let is_stream =
        answer.headers().get("content-type").is_some_and(|it| it == "text/event-stream");
    (answer.status().as_u16(), if is_stream { String::new() } else { answer.text().await.unwrap() })
}

async fn each_route_lets_in_those_whom_its_row_names_and_nobody_else(backend: Backend) {
    let (home, away) = (backend.club().await, backend.club().await);
    let (at_home, elsewhere) = (premises(&home).await, premises(&away).await);
    let owner = home.player().await;
    let mut things = belongings(&home, &owner, &at_home[2].1).await;
    things.push(("court", at_home[1].1.clone()));
    let callers = [
        (Who::Anonymous, owner.anonymous()),
        (Who::Stranger, away.player().await.client),
        (Who::OtherManager, away.manager().await.client),
        (Who::Member, home.player().await.client),
        (Who::Owner, owner.client.clone()),
        (Who::Manager, home.manager().await.client),
    ];

    let mut faults = vec![];
    for row in rows() {
        let (allowed, is_public) = (allowed(row.who), matches!(row.who, "anyone" | "nobody"));
        let succeeded = |status| row.status.map_or((200..300).contains(&status), |it| it == status);
        // Those who may not go first, while there is still something to do.
        let mut in_turn = callers.clone();
        in_turn.sort_by_key(|(who, _)| allowed.contains(who));
        for (who, client) in &in_turn {
            let is_outsider = matches!(who, Who::Stranger | Who::OtherManager);
            let theirs = if is_outsider { &elsewhere } else { &at_home };
            let (status, body) =
                attempt(client, &row, &Vec::from_iter(things.iter().chain(theirs))).await;
            let is_right = match allowed.iter().position(|it| it == who) {
                None if *who == Who::Anonymous && !is_public => status == 401,
                None => status == 403,
                Some(0) => succeeded(status),
                Some(_) if row.method.is_safe() => succeeded(status),
                // The first has used up the secret, or has done what there was to do.
                Some(_) if is_public => status < 500,
                Some(_) => succeeded(status) || matches!(status, 404 | 409),
            };
            let secrets = match who {
                _ if is_public => vec![],
                Who::Owner | Who::Manager => vec![],
                Who::Member => vec![&owner.email],
                _ => vec![&owner.email, &owner.id, &home.id],
            };
            if !is_right || secrets.iter().any(|secret| body.contains(*secret)) {
                faults
                    .push(format!("{} {} as {who:?}: {status} {body:.200}", row.method, row.path));
            }
        }
        if row.who == "operator" {
            let (status, body) = attempt(&home.operator, &row, &Vec::from_iter(&things)).await;
            if !succeeded(status) {
                faults.push(format!("{} {} as operator: {status} {body}", row.method, row.path));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
