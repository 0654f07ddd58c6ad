use deuce_contracts::{
    ClubId,
    court::{ClubRules, Rules, RulesEvent},
};
use deuce_kernel::Refusal;
use deuce_runtime::{Blueprint, Clock, DeadLetters, Reaction, Result, Service};
use deuce_testkit::{Club, Processes, eventually, text};
use jiff::Timestamp;
use serde_json::Value;

use super::{Site, commit, deuce, storage};
use crate::app::{Backend, binary};

on_both_backends!(
    event_40_of_150_is_set_aside_and_handled_by_a_retry,
    operators_list_retry_and_drop_over_http,
);

fn rules(club: u128) -> RulesEvent {
    RulesEvent::RulesChanged(ClubRules { club_id: ClubId::numbered(club), rules: Rules::default() })
}

/// Fails for club 40 until a record says that the fault is mended.
async fn note_the_club(reaction: Reaction, event: RulesEvent) -> Result<()> {
    let (club, records) = (event.data().club_id, reaction.records());
    if club == ClubId::numbered(40) && records.get_bytes("mended".into()).await?.is_none() {
        return Err(Refusal::conflict("broken", "club 40 is not ready").into());
    }
    records.put(format!("noted/{club}"), &()).await
}

async fn event_40_of_150_is_set_aside_and_handled_by_a_retry(backend: Backend) {
    let site = Site::new(backend);
    let backend = site.open().await;
    let ports = backend.ports("court").await.unwrap();
    ports.store.prepare().await.unwrap();
    let batch = (1..=150).map(|club| commit(&club.to_string(), 1, &rules(club), Timestamp::now()));
    ports.store.append(&batch.collect::<Vec<_>>()).await.unwrap();
    let blueprint = Blueprint::new("court").publishes::<RulesEvent>().react("note", note_the_club);
    let (service, _) = Service::start(blueprint, ports, Clock::default());
    let noted = async || service.records().list("noted/", "", 500).await.unwrap().len();

    let letters = DeadLetters(backend.store("court"));
    let set_aside = || async { letters.list("", 9).await.unwrap().pop() };
    let id = eventually("an event is set aside", set_aside).await.id;
    eventually("the others are handled", || async { (noted().await == 149).then_some(()) }).await;
    let run = async |arguments: &[&str]| {
        deuce(&[&["dead-letters"], arguments].concat(), &site.flags).await
    };
    let listed = run(&["list"]).await.succeeds("RulesChanged 40  broken: club 40 is not ready");
    assert!(listed.starts_with(&id) && listed.lines().count() == 1, "{listed}");

    run(&["retry", &id]).await.fails("failed again: broken");
    run(&["drop", &id, "court.nothing"]).await.fails("there is no dead letter court.nothing");
    service.records().put("mended".into(), &()).await.unwrap();
    run(&["retry", "--all"]).await.succeeds(&format!("{id}  handled"));
    assert_eq!(noted().await, 150);
    run(&["list"]).await.succeeds("no dead letters");
    service.stop().await;
}

async fn operators_list_retry_and_drop_over_http(backend: Backend) {
    let mut deployment = Processes::single(binary(), backend.flags()).await;
    let operator = deployment.operator().await;
    let club = Club::found(&operator).await;
    let manager = club.manager().await;

    // An event of a type that no consumer knows fails in every service that hears of clubs.
    deployment.all[0].kill();
    let store = storage(&deployment.storage_flags).open().await.unwrap().store("member");
    let mut strange = store.scan(None, 1).await.unwrap().remove(0);
    let event = std::sync::Arc::make_mut(&mut strange.events[0]);
    (event.name, event.version, event.id) = ("ClubPainted".into(), 2, uuid::Uuid::now_v7());
    (strange.sequence, strange.id) = (2, uuid::Uuid::now_v7());
    assert_eq!(store.append(&[strange]).await.unwrap(), [true]);
    deployment.all[0].restart().await;

    let all = eventually("two services have set it aside", || async {
        let all = operator.items("/dead-letters").await;
        let has = |group| all.iter().any(|letter| letter["group"] == group);
        (has("court.projections") && has("wallet.projections")).then_some(all)
    });
    let all = all.await;
    assert!(all.iter().all(|letter| letter["event"]["type"] == "ClubPainted"));
    let (mut paged, mut cursor) = (vec![], Value::from(""));
    while let Some(after) = cursor.as_str() {
        let page = operator.get(format!("/dead-letters?limit=1&cursor={after}")).await.expect(200);
        paged.push(page["items"][0]["id"].clone());
        cursor = page["nextCursor"].clone();
    }
    assert!(all.iter().all(|letter| paged.contains(&letter["id"])), "{paged:?}");

    let path = format!("/dead-letters/{}", text(&all[0]["id"]));
    let retry = format!("{path}/retry");
    for (caller, status) in [(&operator.anonymous(), 401), (&manager.client, 403)] {
        for call in [caller.get("/dead-letters"), caller.act(&retry), caller.delete(&path)] {
            call.await.expect(status);
        }
    }
    assert!(operator.act(&retry).await.refused(409, "still_failing").contains("ClubPainted"));
    operator.delete(&path).await.expect(204);
    for gone in [&*path, "/dead-letters/nothing", "/dead-letters/court.%2F..%2Fhealth"] {
        operator.delete(gone).await.refused(404, "unknown_dead_letter");
    }
    let second = text(&all[1]["id"]);
    deuce(&["dead-letters", "drop", &second], &deployment.storage_flags).await.succeeds("dropped");
    let left = operator.items("/dead-letters").await;
    assert!(left.iter().all(|letter| letter["id"] != all[0]["id"] && letter["id"] != second));
}
