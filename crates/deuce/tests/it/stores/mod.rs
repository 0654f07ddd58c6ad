//! One conformance suite for every backend's ports.

mod oplog;
mod projecting;
mod relayed;
mod replicas;

use std::{collections::HashSet, sync::Arc};

use clap::Parser;
use deuce::serve::Options;
use deuce_contracts::{
    ClubId,
    court::{ClubRules, Rules, RulesEvent},
};
use deuce_kernel::{Cause, Envelope, Event, TraceParent};
use deuce_runtime::{
    Row,
    ports::{Bus, Commit, Group, Migration, Ports, Receipt, Record, StreamPosition, Subscription},
};
use deuce_testkit::{PATIENCE, eventually};
use futures::{FutureExt, future::join_all};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tempfile::TempDir;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::app::Backend;

on_both_backends!(
    a_place_in_a_stream_is_taken_once,
    commits_come_back_whole_and_in_order,
    a_scan_visits_every_commit_once,
    records_are_kept_listed_and_deleted,
    a_group_gets_every_event_and_is_behind_until_it_acknowledges,
    first_events_neither_reach_nor_hold_up_those_who_want_changes,
    a_row_keeps_its_highest_version,
);

async fn ports(backend: Backend) -> (Ports, TempDir) {
    ports_with(backend.flags()).await
}

async fn ports_with(flags: Vec<String>) -> (Ports, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut storage = Options::parse_from(["serve".to_owned()].into_iter().chain(flags)).storage;
    storage.data_dir = folder.path().to_owned();
    let ports = storage.open().await.unwrap().ports("court").await.unwrap();
    ports.store.prepare().await.unwrap();
    (ports, folder)
}

/// It runs until the guard is dropped.
fn relay(bus: &Arc<dyn Bus>) -> DropGuard {
    let (stop, bus) = (CancellationToken::new(), bus.clone());
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move { bus.relay(stop).await });
    guard
}

fn new_rules() -> RulesEvent {
    RulesEvent::RulesChanged(ClubRules { club_id: ClubId::numbered(1), rules: Rules::default() })
}

fn commit(subject: &str, sequence: u64) -> Commit {
    let traceparent = TraceParent { trace_id: 1, span_id: 1, sampled: true };
    let cause = Cause { correlation_id: Uuid::nil(), causation_id: Uuid::nil(), traceparent };
    let envelope =
        Envelope::new(Uuid::now_v7(), subject, sequence, &new_rules(), cause, Timestamp::now());
    let key = format!("key-{subject}-{sequence}");
    Commit {
        id: Uuid::now_v7(),
        stream: format!("rules/{subject}"),
        sequence,
        events: vec![Arc::new(envelope)],
        receipts: vec![Receipt {
            key: key.clone(),
            fingerprint: None,
            versions: (sequence - 1, sequence),
            refusal: None,
        }],
        keys: vec![key],
    }
}

fn after(subject: &str, sequence: u64) -> StreamPosition {
    StreamPosition { stream: format!("rules/{subject}"), sequence }
}

async fn a_place_in_a_stream_is_taken_once(backend: Backend) {
    let (Ports { store, .. }, _folder) = ports(backend).await;
    let rivals: Vec<_> = (0..20).map(|_| [commit("a", 1)]).collect();
    let won: Vec<_> = join_all(rivals.iter().map(|rival| store.append(rival)))
        .await
        .into_iter()
        .flat_map(Result::unwrap)
        .collect();
    assert_eq!(won.iter().filter(|won| **won).count(), 1);

    assert_eq!(
        store.append(&[commit("b", 1), commit("a", 1), commit("c", 1)]).await.unwrap(),
        [true, false, true]
    );
    let winner = &rivals[won.iter().position(|won| *won).unwrap()];
    assert_eq!(store.append(winner).await.unwrap(), [true], "a retried write recognises itself");
    assert_eq!(store.load(&[after("a", 0)]).await.unwrap().len(), 1);
}

async fn commits_come_back_whole_and_in_order(backend: Backend) {
    let (Ports { store, .. }, _folder) = ports(backend).await;
    let mut written = vec![];
    for sequence in 1..=12 {
        let batch = [commit("a", sequence), commit("ab", sequence), commit("a/b", sequence)];
        store.append(&batch).await.unwrap();
        written.push(batch[0].clone());
    }
    assert_eq!(
        json!(store.load(&[after("a", 8), after("a", 10), after("z", 0)]).await.unwrap()),
        json!(written[8..])
    );
    assert_eq!(
        json!(store.find(&["key-a-3".into(), "no-such-key".into()]).await.unwrap()),
        json!([written[2]])
    );
}

async fn a_scan_visits_every_commit_once(backend: Backend) {
    let (Ports { store, .. }, _folder) = ports(backend).await;
    for sequence in 1..=3 {
        store.append(&["b", "a", "c"].map(|subject| commit(subject, sequence))).await.unwrap();
    }
    let mut seen = vec![];
    while let page @ [_, ..] = &store.scan(seen.last(), 2).await.unwrap()[..] {
        seen.extend(page.iter().map(Commit::position));
    }
    let all = ["a", "b", "c"]
        .into_iter()
        .flat_map(|subject| (1..=3).map(|sequence| after(subject, sequence)));
    assert_eq!(seen, all.collect::<Vec<_>>());
}

async fn records_are_kept_listed_and_deleted(backend: Backend) {
    let (Ports { store, .. }, _folder) = ports(backend).await;
    let record = |key: &str, value: u8| Record {
        key: key.into(),
        value: vec![0, value, 255],
        expires_at: None,
    };
    let noon: Timestamp = "2027-01-01T12:00:00Z".parse().unwrap();
    let expiring = Record { expires_at: Some(noon), ..record("b/1", 1) };
    store.put_records(&[record("a/1", 1), record("a/2", 1), expiring.clone()]).await.unwrap();
    store.put_records(&[record("a/1", 2)]).await.unwrap();
    let inserted = store.insert_records(&[record("a/2", 3), record("a/3", 3)]).await.unwrap();
    assert_eq!(inserted, [false, true]);

    assert_eq!(
        store.list_records("a/", "", 9).await.unwrap(),
        [record("a/1", 2), record("a/2", 1), record("a/3", 3)]
    );
    assert_eq!(store.list_records("a/", "a/1", 1).await.unwrap(), [record("a/2", 1)]);
    store.delete_records(&["a/1".into(), "a/2".into()]).await.unwrap();
    store.delete_expired_records(noon - SignedDuration::from_secs(1)).await.unwrap();
    assert_eq!(store.get_records(&["a/1".into(), "b/1".into()]).await.unwrap(), [expiring]);
    store.delete_expired_records(noon).await.unwrap();
    assert_eq!(store.list_records("", "", 9).await.unwrap(), [record("a/3", 3)]);
}

async fn a_group_gets_every_event_and_is_behind_until_it_acknowledges(backend: Backend) {
    let (Ports { store, bus, .. }, _folder) = ports(backend).await;
    // More than one batch, and the first too old for the embedded log to keep in memory.
    let mut commits: Vec<_> = (0..5000).map(|number| commit(&number.to_string(), 1)).collect();
    commits[0].id = Uuid::new_v7(uuid::Timestamp::from_unix(uuid::NoContext, 1, 0));
    let (before, later) = commits.split_at(2500);
    store.append(before).await.unwrap();
    let _relay = relay(&bus);
    store.append(later).await.unwrap();

    let group = Group::new("suite", "court", &[RulesEvent::TOPIC]);
    let mut subscription: Box<dyn Subscription> = bus.subscribe(&group).await.unwrap();
    let mut missing: HashSet<_> = commits.iter().map(|commit| commit.events[0].id).collect();
    let mut held_back = None;
    let deadline = std::time::Instant::now() + PATIENCE;
    let mut receive = async |missing: &mut HashSet<Uuid>| {
        assert!(std::time::Instant::now() < deadline, "{} events never came", missing.len());
        let delivery = subscription.next().await.unwrap()?;
        for event in &delivery.events {
            missing.remove(&event.id);
        }
        Some(delivery.acknowledge)
    };
    while held_back.is_none() {
        held_back = receive(&mut missing).await;
    }
    assert!(
        bus.handled(&group).await.unwrap() < bus.head("court").await.unwrap().of(RulesEvent::TOPIC)
    );
    held_back.unwrap().await.unwrap();
    eventually("the stream is complete", || async {
        bus.head("court").await.unwrap().complete.then_some(())
    })
    .await;
    while !missing.is_empty()
        || bus.handled(&group).await.unwrap()
            < bus.head("court").await.unwrap().of(RulesEvent::TOPIC)
    {
        if let Some(acknowledge) = receive(&mut missing).await {
            acknowledge.await.unwrap();
        }
    }
}

async fn first_events_neither_reach_nor_hold_up_those_who_want_changes(backend: Backend) {
    let (Ports { store, bus, .. }, _folder) = ports(backend).await;
    let _relay = relay(&bus);
    let (all, changes) = (RulesEvent::TOPIC, RulesEvent::TOPIC.changes());
    let group = Group::new("suite", "court", &[changes]);
    let mut subscription = bus.subscribe(&group).await.unwrap();

    // Stores a commit, and lets the group get past it.
    let mut pass = async |commit: Commit| {
        let before = bus.head("court").await.unwrap().of(all);
        store.append(&[commit]).await.unwrap();
        let head = eventually("it is published", || async {
            Some(bus.head("court").await.unwrap()).filter(|it| it.complete && it.of(all) > before)
        })
        .await;
        let (deadline, mut subjects) = (std::time::Instant::now() + PATIENCE, vec![]);
        while bus.handled(&group).await.unwrap() < head.of(all) {
            assert!(std::time::Instant::now() < deadline, "the group is stuck");
            if let Some(delivery) = subscription.next().await.unwrap() {
                subjects.extend(delivery.events.iter().map(|event| event.subject.clone()));
                delivery.acknowledge.await.unwrap();
            }
        }
        (head, subjects)
    };
    let (head, subjects) = pass(commit("a", 1)).await;
    assert_eq!((head.of(changes), subjects), (0, vec![]));
    let (changed, subjects) = pass(commit("a", 2)).await;
    assert_eq!((changed.of(changes), subjects), (changed.of(all), vec!["a".to_owned()]));
    let (head, subjects) = pass(commit("b", 1)).await;
    assert_eq!((head.of(changes), subjects), (changed.of(changes), vec![]));
}

async fn a_row_keeps_its_highest_version(backend: Backend) {
    let (Ports { read_model, .. }, _folder) = ports(backend).await;
    let sql = "CREATE TABLE things (id TEXT PRIMARY KEY, version BIGINT NOT NULL, label TEXT, size BIGINT)";
    let migrations = [Migration { name: "things", sql }];
    read_model.migrate(&migrations, async { Ok(()) }.boxed()).await.unwrap();
    read_model.migrate(&migrations, async { panic!("nothing is missing") }.boxed()).await.unwrap();

    let row = |version, label: Option<&str>| Row {
        version,
        ..Row::new("things", "x").set("label", label).set("size", 1i64 << 40)
    };
    for row in [
        row(1, None),
        row(3, Some("it's \"new\" \\ ü")),
        row(2, Some("late")),
        row(3, Some("again")),
    ] {
        read_model.upsert(vec![row]).await.unwrap();
    }
    let stored = read_model
        .query("SELECT label, size, version FROM things WHERE id = $1".into(), vec!["x".into()]);
    assert_eq!(json!(stored.await.unwrap()), json!([["it's \"new\" \\ ü", 1i64 << 40, 3]]));

    let row = |id, label: Option<&str>, size: Option<i64>| {
        Row::new("things", id).set("label", label).set("size", size)
    };
    read_model.upsert(vec![row("a", None, None)]).await.unwrap();
    read_model.upsert(vec![row("b", None, Some(7)), row("c", Some("NULL"), None)]).await.unwrap();
    let sql = "SELECT label, size FROM things WHERE id < 'x' ORDER BY id";
    let stored = read_model.query(sql.into(), vec![]).await.unwrap();
    assert_eq!(json!(stored), json!([[null, null], [null, 7], ["NULL", null]]));
}
