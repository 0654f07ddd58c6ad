use std::process::Command;

use deuce_runtime::Clock;
use deuce_testkit::{Club, Processes, cluster_flags, day, text, window};
use jsonwebtoken::{EncodingKey, dangerous::insecure_decode, get_current_timestamp};
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::{Events, book, club_with_a_payer};
use crate::app::{App, Backend, binary, run};

on_both_backends!(
    a_booking_shows_its_players_and_money_only_to_those_concerned,
    others_are_not_told_why_a_booking_failed,
    the_board_changes_for_the_whole_club,
    a_reminder_goes_to_its_players_only,
    an_import_is_shown_to_those_who_may_look_it_up,
    nothing_is_shown_of_another_club,
    a_lock_ends_the_stream,
    a_change_of_rights_ends_the_stream,
);

async fn a_booking_shows_its_players_and_money_only_to_those_concerned(backend: Backend) {
    let federation = backend.club().await;
    let club = Club::found_with(&federation.operator, json!({"parentId": federation.id})).await;
    club.court(1000).await;
    let (ada, ben, above) = (club.player().await, club.player().await, federation.manager().await);
    club.credit(&ada, 5000).await;
    let (mut own, mut other) = (Events::of(&ada).await, Events::of(&ben).await);
    let (mut manager, mut operator) = (Events::of(&above).await, Events::of(&club.operator).await);

    let booking = book(&ada).await.expect(201);
    for events in [&mut own, &mut manager] {
        let mut seen = events.until(|event| event["type"] == "FeeCaptured").await;
        assert_eq!(seen.last().unwrap()["data"]["balance"], 4000);
        let confirms = |event: &Value| event["type"] == "SessionCreateSucceeded";
        if !seen.iter().any(confirms) {
            seen = events.until(confirms).await;
        }
        assert_eq!(seen.iter().find(|event| confirms(event)).unwrap()["data"], booking);
    }
    operator.until(|it| it["type"] == "FeesHeld" && it["subject"] == booking["bookingId"]).await;

    // Each service's events come in order, so these two follow all of the booking's.
    let mut seen = other.until(|event| event["type"] == "SessionCreateSucceeded").await;
    assert_eq!(seen.last().unwrap()["data"]["startTime"], "18:00");
    club.credit(&ben, 7).await;
    seen.extend(other.until(|event| event["data"]["balance"] == 7).await);
    let seen = json!(seen).to_string();
    assert!(!seen.contains(&ada.id) && !seen.contains("shares"), "{seen}");
}

async fn others_are_not_told_why_a_booking_failed(backend: Backend) {
    let (club, ada) = club_with_a_payer(&backend.operator().await).await;
    let poor = club.player().await;
    let (mut own, mut other) = (Events::of(&poor).await, Events::of(&ada).await);

    assert_eq!(book(&poor).await.expect(201)["state"], "REJECTED");
    assert_eq!(own.first("SessionCreateFailed").await["data"]["reason"], "insufficient_funds");
    ada.post("/bookings", window(&day(2), "08:00", "09:00")).await.expect(201);
    let seen = json!(other.until(|event| event["data"]["startTime"] == "08:00").await).to_string();
    assert!(seen.contains("SessionCreateFailed"), "the court is free again: {seen}");
    assert!(!seen.contains("insufficient") && !seen.contains(&poor.id), "{seen}");
}

async fn the_board_changes_for_the_whole_club(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    let (mut hers, mut his) = (Events::of(&ada).await, Events::of(&ben).await);

    let posted = ada.post("/partner-requests", window(&day(2), "18:00", "21:00")).await;
    let path = format!("/partner-requests/{}", text(&his.first("RequestOpened").await["subject"]));
    ben.act(format!("{path}/accept")).await.expect(200);
    assert!(hers.first("RequestAccepted").await["data"]["courtId"].is_string());
    let history = ada.items(format!("{path}/history")).await;
    assert_eq!(history[1]["sagaId"], posted.header("deuce-saga-id"));

    ada.post("/partner-requests", window(&day(2), "18:00", "19:00")).await.expect(201);
    assert!(hers.first("RequestCancelled").await["data"]["reason"].is_string());
    assert_eq!(his.first("RequestCancelled").await["data"].get("reason"), None);
}

async fn a_reminder_goes_to_its_players_only(backend: Backend) {
    let app = backend.app_at("2027-03-01T12:00:00Z").await;
    let (club, ada) = club_with_a_payer(&app.operator).await;
    let ben = club.player().await;
    let (mut hers, mut his) = (Events::of(&ada).await, Events::of(&ben).await);
    ada.post("/bookings", window("2027-03-02", "18:00", "19:00")).wait().await.expect(201);

    app.set_clock("2027-03-02T16:00:00Z");
    assert_eq!(hers.first("PlayersReminded").await["data"]["startTime"], "18:00");
    let news = json!({"title": "Summer party", "body": "On Saturday."});
    club.operator.post(club.path("/news"), news).await.expect(201);
    let seen = his.until(|event| event["type"] == "ContentPublished").await;
    assert!(seen.iter().all(|event| event["type"] != "PlayersReminded"), "{seen:?}");
}

async fn an_import_is_shown_to_those_who_may_look_it_up(backend: Backend) {
    let club = backend.club().await;
    let (sender, colleague) = (club.manager().await, club.manager().await);
    let (mut own, mut other) = (Events::of(&sender).await, Events::of(&colleague).await);

    let document = json!({"clubs": [{"clubId": club.id, "name": "Renamed"}]});
    let document = sender.post("/imports", document).wait().await.expect(202);
    assert_eq!(own.first("ImportCompleted").await["subject"], document["importId"]);

    let form = Form::new().part("file", Part::text("name\nAda").file_name("list.csv"));
    sender.act(club.path("/imports")).with(|it| it.multipart(form)).await.expect(202);
    let seen = other.until(|event| event["type"] == "ImportCompleted").await;
    assert_eq!(seen.last().unwrap()["data"]["created"], 1);
    assert!(seen.iter().all(|event| event["subject"] != document["importId"]), "{seen:?}");
}

async fn nothing_is_shown_of_another_club(backend: Backend) {
    let (other, own) = (backend.club().await, backend.club().await);
    let manager = own.manager().await;
    let mut events = Events::of(&manager).await;
    let (_, ada) = club_with_a_payer(&other.operator).await;
    book(&ada).await.expect(201);

    own.operator.patch(own.path(""), json!({"name": "Renamed"})).await.expect(200);
    let mut seen = events.until(|event| event["type"] == "ClubChanged").await;
    own.court(0).await;
    seen.extend(events.until(|event| event["type"] == "CourtAdded").await);
    own.credit(&manager, 7).await;
    seen.extend(events.until(|event| event["data"]["balance"] == 7).await);
    assert!(seen.iter().all(|event| event["data"]["clubId"] == own.id), "{seen:?}");
}

async fn a_lock_ends_the_stream(backend: Backend) {
    let club = backend.club().await;
    let (ada, ben, manager) = (club.player().await, club.player().await, club.manager().await);
    let (hers, his) = (Events::of(&ada).await, Events::of(&ben).await);
    let mut managers = Events::of(&manager).await;

    manager.act(format!("/members/{}/lock", ada.id)).await.expect(200);
    hers.rest().await;
    ada.get("/events").await.refused(403, "member_locked");
    club.operator.act(club.path("/lock")).await.expect(200);
    his.rest().await;
    managers.first("ClubLocked").await;
    ada.anonymous().get("/events").await.refused(401, "no_token");
}

async fn a_change_of_rights_ends_the_stream(backend: Backend) {
    let club = backend.club().await;
    let manager = club.manager().await;
    let events = Events::of(&manager).await;
    Club::found_with(&club.operator, json!({"parentId": club.id})).await;
    events.rest().await;

    let mut events = Events::of(&manager).await;
    let change = |body| club.operator.patch(format!("/members/{}", manager.id), body);
    change(json!({"level": 3})).await.expect(200);
    events.first("MemberChanged").await;
    change(json!({"role": "member"})).await.expect(200);
    events.rest().await;
}

#[test]
fn an_expired_token_gets_nothing_more() {
    run(async {
        let folder = tempfile::tempdir().unwrap();
        let keys = folder.path().join("keys");
        let app = App::start_in(folder, vec![], Clock::default()).await;
        let mut files = std::fs::read_dir(keys).unwrap().map(|entry| entry.unwrap().path());
        let pem = files.find(|path| path.extension().is_some_and(|it| it == "pem")).unwrap();
        let pem = std::fs::read_to_string(pem).unwrap();
        let key = EncodingKey::from_ed_der(pem::parse(pem).unwrap().contents());
        let mut token = insecure_decode::<Value>(app.operator.token.as_ref().unwrap()).unwrap();
        let expiry = get_current_timestamp() + 4;
        token.claims["exp"] = expiry.into();
        let short_lived = jsonwebtoken::encode(&token.header, &token.claims, &key).unwrap();

        let events = Events::of(&app.operator.with_token(&short_lived)).await;
        while get_current_timestamp() <= expiry {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        let club = app.club().await;
        assert!(!json!(events.rest().await).to_string().contains(&club.id));
    });
}

#[test]
fn a_gateway_by_itself_follows_the_services_through_their_restarts_and_ends_streams_as_it_stops() {
    run(async {
        let mut deployment =
            Processes::separate(binary(), cluster_flags(), &deuce::services::names(), 1).await;
        let (club, ada) = club_with_a_payer(&deployment.operator().await).await;
        let mut events = Events::of(&ada).await;
        book(&ada).await.expect(201);
        events.first("FeeCaptured").await;

        deployment.process("court").kill();
        club.credit(&ada, 1).await;
        events.until(|event| event["data"]["balance"] == 4001).await;
        let services = club.operator.items("/services").await;
        let down = services.iter().filter(|service| service["status"] == "DOWN");
        assert_eq!(down.map(|service| text(&service["name"])).collect::<Vec<_>>(), ["court"]);
        assert_eq!(club.operator.get("/events/recent").await.body["unavailable"], json!(["court"]));

        deployment.process("court").restart().await;
        events.until(|message| message == "gap").await;
        club.court(0).await;
        events.first("CourtAdded").await;

        // A stream that was waited for would be cut off in the end, rather than end cleanly.
        let gateway = deployment.process("gateway").id().to_string();
        assert!(Command::new("kill").arg(gateway).status().unwrap().success());
        events.rest().await;
    });
}
