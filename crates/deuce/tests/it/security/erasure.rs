//! Looks for an erased member in every place where Deuce writes, without going through Deuce.

use std::{collections::BTreeSet, fs, path::Path};

use deuce_testkit::{Club, PASSWORD, Player, Processes, day, eventually, text, window};
use futures::TryStreamExt;
use mongodb::bson::{RawDocumentBuf, doc};
use reqwest::multipart::{Form, Part};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection};

use super::flag;
use crate::app::{Backend, binary};

on_both_backends!(an_erased_member_is_nowhere_and_the_books_still_balance);

/// In lower case: the name, an earlier name, the address, birth date, member number and a note.
const PERSONAL: [&str; 6] =
    ["quillfeather", "maidenhair", "zq.private@", "1971-11-23", "nr-77031", "knee brace"];

/// A place by name, with all its bytes.
type Place = (String, Vec<u8>);

fn files(folder: &Path) -> Vec<Place> {
    let read = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => files(&path),
        path => vec![(path.display().to_string(), fs::read(&path).unwrap_or_default())],
    };
    fs::read_dir(folder).unwrap().flat_map(read).collect()
}

async fn collections(url: &str, namespace: &str) -> Vec<Place> {
    let (client, mut places) = (mongodb::Client::with_uri_str(url).await.unwrap(), vec![]);
    let ours = doc! {"name": {"$regex": format!("^{namespace}")}};
    for database in client.list_database_names().filter(ours).await.unwrap() {
        let database = client.database(&database);
        for name in database.list_collection_names().await.unwrap() {
            let all = database.collection::<RawDocumentBuf>(&name).find(doc! {}).await.unwrap();
            let bytes = all.map_ok(RawDocumentBuf::into_bytes).try_concat().await.unwrap();
            places.push((format!("mongodb {}.{name}", database.name()), bytes));
        }
    }
    places
}

async fn tables(url: &str, namespace: &str) -> Vec<Place> {
    let (mut postgres, mut places) = (sqlx::PgConnection::connect(url).await.unwrap(), vec![]);
    let ours =
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE starts_with(schemaname, $1)";
    let names = sqlx::query_scalar::<_, String>(ours).bind(namespace).fetch_all(&mut postgres);
    for name in names.await.unwrap() {
        let all = AssertSqlSafe(format!("SELECT whole_row::text FROM {name} whole_row"));
        let rows: Vec<String> = sqlx::query_scalar(all).fetch_all(&mut postgres).await.unwrap();
        places.push((format!("postgres {name}"), rows.concat().into_bytes()));
    }
    places
}

fn keys(url: &str, namespace: &str) -> Vec<Place> {
    let mut redis = redis::Client::open(url).unwrap().get_connection().unwrap();
    let names: Vec<String> = redis::Commands::keys(&mut redis, format!("{namespace}*")).unwrap();
    let read = |key: String| {
        let kind: String = redis::cmd("TYPE").arg(&key).query(&mut redis).unwrap();
        let command: &[&str] = match &*kind {
            "stream" => &["XRANGE", &key, "-", "+"],
            "hash" => &["HGETALL", &key],
            _ => &["GET", &key],
        };
        let value: redis::Value =
            redis::cmd(command[0]).arg(&command[1..]).query(&mut redis).unwrap();
        (format!("redis {key}"), format!("{key} {value:?}").into_bytes())
    };
    names.into_iter().map(read).collect()
}

/// Each place that holds one of the words, with that word.
async fn sightings(deployment: &Processes, backend: Backend, words: &[&str]) -> BTreeSet<String> {
    let mut places = files(deployment.folder());
    if backend == Backend::Cluster {
        let given = |name| flag(&deployment.storage_flags, name);
        places.extend(collections(given("--mongodb-url"), given("--namespace")).await);
        places.extend(tables(given("--postgres-url"), given("--namespace")).await);
        places.extend(keys(given("--redis-url"), given("--namespace")));
    }
    let mut found = BTreeSet::new();
    for (place, mut bytes) in places {
        bytes.make_ascii_lowercase();
        let content = String::from_utf8_lossy(&bytes);
        let held = words.iter().filter(|word| content.contains(**word));
        found.extend(held.map(|word| format!("{word} in {place}")));
    }
    found
}

/// A member who has used every service, and has been refused a few times too.
async fn a_full_life(club: &Club, friend: &Player) -> Player {
    let profile = json!({
        "name": "Zelda Maidenhair", "email": "ZQ.private@example.org",
        "birthDate": "1971-11-23", "memberNumber": "NR-77031",
    });
    let zelda = club.player_with(profile.clone()).await;
    let own = format!("/members/{}", zelda.id);
    zelda.patch(&own, json!({"name": "Zelda Quillfeather"})).key("rename").await.expect(200);
    zelda.login(&zelda.email, "a wrong password").await.expect(401);
    zelda.post("/auth/reset", json!({"login": zelda.email})).await.expect(202);
    club.operator.post(club.path("/members"), profile).key("twice").await.expect(409);
    club.operator.act(format!("{own}/invitation-code")).await.expect(201);
    club.operator.get(club.path("/members?search=Quillfeather")).await.expect(200);

    let noted = |amount| json!({"amount": amount, "note": "for the knee brace"});
    let wallet = format!("/wallets/{}", zelda.id);
    club.operator.post(format!("{wallet}/credits"), noted(5000)).key("credit").await.expect(201);
    club.operator.post(format!("{wallet}/debits"), noted(9000)).key("debit").await.expect(409);
    zelda.post("/transfers", json!({"to": friend.id, "amount": 700})).wait().await.expect(201);
    let request = zelda.post("/partner-requests", window(&day(2), "18:00", "19:00")).wait().await;
    let accept =
        format!("/partner-requests/{}/accept", text(&request.expect(201)["partnerRequestId"]));
    assert_eq!(friend.act(accept).wait().await.expect(200)["state"], "ACCEPTED");
    zelda.act("/calendar-feed").await.expect(201);
    let list = "Member number,Name,Email\nNR-77031,Zelda Quillfeather,zq.private@example.org\n\
                NR-77031,Zelda Quillfeather,zq.private@\n";
    for query in ["?dryRun=true", ""] {
        let form = Form::new().part("file", Part::text(list).file_name("list.csv"));
        let upload = club.operator.act(club.path(&format!("/imports{query}")));
        let import = upload.with(|it| it.multipart(form)).wait().await.expect(202);
        assert_eq!((&import["unchanged"], &import["failed"]), (&json!(1), &json!(1)), "{import}");
    }
    zelda.get("/me/export").await.expect(200);
    zelda
}

async fn an_erased_member_is_nowhere_and_the_books_still_balance(backend: Backend) {
    let mut deployment = Processes::single(binary(), backend.flags()).await;
    let log = fs::File::create(deployment.folder().join("log")).unwrap();
    deployment.all[0].restart_with(|deuce| _ = deuce.arg("--log=debug").stderr(log)).await;
    let club = Club::found(&deployment.operator().await).await;
    club.court(1200).await;
    let friend = club.player().await;
    club.credit(&friend, 1000).await;
    let zelda = a_full_life(&club, &friend).await;

    let before = Vec::from_iter(sightings(&deployment, backend, &PERSONAL).await).concat();
    let current = PERSONAL.iter().filter(|word| **word != "maidenhair");
    assert!(current.clone().all(|word| before.contains(word)), "the search is blind: {before}");

    zelda.delete(format!("/members/{}", zelda.id)).await.expect(204);
    zelda.get("/me").await.refused(401, "invalid_token");
    zelda.login(&zelda.email, PASSWORD).await.refused(401, "wrong_credentials");
    eventually("nothing is left of her", || async {
        let left = sightings(&deployment, backend, &PERSONAL).await;
        // Shown if the wait is given up.
        eprintln!("left: {left:?}");
        left.is_empty().then_some(())
    })
    .await;

    // The game is off, so both fees come back, and every cent that was paid in is still there.
    for (holder, balance) in [(&zelda, 4300), (&friend, 1700)] {
        let wallet =
            club.operator.until(format!("/wallets/{}", holder.id), "balance", balance).await;
        assert_eq!(wallet["held"], 0);
    }
    assert_eq!(sightings(&deployment, backend, &PERSONAL).await, BTreeSet::new());
    let by_id = Vec::from_iter(sightings(&deployment, backend, &[&zelda.id]).await).concat();
    let stores = match backend {
        Backend::Embedded => ["events.db", "member.db", "wallet.db"],
        Backend::Cluster => ["mongodb", "postgres", "redis"],
    };
    assert!(stores.iter().all(|store| by_id.contains(store)), "the search is blind: {by_id}");
}
