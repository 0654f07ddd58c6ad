//! Ways in which other systems lost or stalled events. In each, a saga must end with nobody's help.

use std::{collections::HashSet, time::Duration};

use deuce_testkit::{
    Club, Player, Processes, Servers, cluster_flags, day, eventually, signal, text, window,
};
use futures::{TryStreamExt, future::join_all};
use mongodb::bson::{Document, doc};
use redis::streams::{StreamInfoGroupsReply, StreamRangeReply, StreamReadReply};
use serde_json::{Value, json};

use super::{flag, redis};
use crate::app::{binary, run};

struct Scene {
    deployment: Processes,
    club: Club,
    ada: Player,
}

impl Scene {
    async fn new(flags: Vec<String>, replicas: usize) -> Self {
        let deployment =
            Processes::separate(binary(), flags, &deuce::services::names(), replicas).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        Self { ada: club.player().await, club, deployment }
    }

    /// Posts without waiting for the saga, and repeats a post that finds a service unavailable.
    async fn post(&self, count: usize) -> Vec<String> {
        let one = async |_| {
            let key = uuid::Uuid::new_v4().to_string();
            let post =
                || self.ada.post("/partner-requests", window(&day(2), "18:00", "21:00")).key(&key);
            let answer = eventually("a post is taken", || async {
                Some(post().await).filter(|answer| answer.status != 503)
            });
            text(&answer.await.expect(201)["partnerRequestId"])
        };
        join_all((0..count).map(one)).await
    }

    /// Each request opens, by exactly two events, and the list shows it.
    async fn assert_opened_once(&self, requests: &[String]) {
        for id in requests {
            assert_eq!(
                self.ada.until(format!("/partner-requests/{id}"), "state", "OPEN").await["version"],
                2
            );
        }
        let all_listed = || async {
            let list = self
                .ada
                .get("/partner-requests?mine=true&state=OPEN&limit=500")
                .await
                .body
                .to_string();
            requests.iter().all(|id| list.contains(id)).then_some(())
        };
        eventually("all are listed", all_listed).await;
    }

    fn key(&self, service: &str, name: &str) -> String {
        format!("{}:{{{service}}}:{name}", flag(&self.deployment.storage_flags, "--namespace"))
    }

    fn redis<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        redis(flag(&self.deployment.storage_flags, "--redis-url"), words)
    }

    async fn database(&self, service: &str) -> mongodb::Database {
        let flags = &self.deployment.storage_flags;
        let client = mongodb::Client::with_uri_str(flag(flags, "--mongodb-url")).await.unwrap();
        client.database(&format!("{}_{service}", flag(flags, "--namespace")))
    }

    /// Posts while the court service is dead, and takes the events as a consumer who then dies.
    async fn leave_three_batches_pending(&mut self) -> Vec<String> {
        self.deployment.process("court").kill();
        let (requests, stream) = (self.post(30).await, self.key("partner-request", "events"));
        for _ in 0..3 {
            let read = [
                "XREADGROUP",
                "GROUP",
                "court.reactions",
                "dead",
                "COUNT",
                "10",
                "BLOCK",
                "5000",
                "STREAMS",
                &stream,
                ">",
            ];
            assert!(!self.redis::<StreamReadReply>(&read).keys.is_empty());
        }
        requests
    }

    fn published(&self, service: &str) -> Vec<Value> {
        let entries: StreamRangeReply =
            self.redis(&["XRANGE", &self.key(service, "events"), "-", "+"]);
        entries
            .ids
            .iter()
            .map(|entry| serde_json::from_str(&entry.get::<String>("event").unwrap()).unwrap())
            .collect()
    }
}

#[test]
fn a_consumer_dies_with_batches_pending_and_nothing_more_is_published() {
    run(async {
        let mut scene = Scene::new(cluster_flags(), 1).await;
        let requests = scene.leave_three_batches_pending().await;
        scene.deployment.process("court").restart().await;
        scene.assert_opened_once(&requests).await;
    });
}

#[test]
fn pending_entries_are_trimmed_from_the_stream() {
    run(async {
        let mut scene = Scene::new(cluster_flags(), 1).await;
        let requests = scene.leave_three_batches_pending().await;
        scene.redis::<()>(&["XTRIM", &scene.key("partner-request", "events"), "MAXLEN", "0"]);
        scene.deployment.process("court").restart().await;
        scene.assert_opened_once(&requests).await;
    });
}

#[test]
fn a_group_passes_over_what_it_does_not_want_and_wakes_for_what_it_does() {
    run(async {
        let scene = Scene::new(cluster_flags(), 1).await;
        let stream = scene.key("court", "events");
        let has_caught_up = || async {
            let StreamInfoGroupsReply { groups } = scene.redis(&["XINFO", "GROUPS", &stream]);
            let wallet = groups.into_iter().find(|group| group.name == "wallet.reactions")?;
            (wallet.lag == Some(0) && wallet.pending == 0).then_some(())
        };
        for _ in 0..2 {
            scene.assert_opened_once(&scene.post(5).await).await;
            eventually("the wallet is past the window checks", has_caught_up).await;
        }
        let court = scene.club.court(1200).await;
        scene.club.credit(&scene.ada, 1200).await;
        let mut wish = window(&day(3), "18:00", "19:00");
        wish["courtId"] = json!(court);
        let booking = scene.ada.post("/bookings", wish).wait().await.expect(201);
        assert_eq!(booking["state"], "CONFIRMED");
        let wallet = format!("/wallets/{}", scene.ada.id);
        assert_eq!(scene.ada.until(wallet, "balance", 0).await["held"], 0);
    });
}

#[test]
fn a_relay_is_paused_past_its_lease_and_then_resumes() {
    run(async {
        let scene = Scene::new(cluster_flags(), 2).await;
        let holder = || scene.redis::<Option<String>>(&["GET", &scene.key("court", "lease")]);
        let (mut holders, mut requests) = (HashSet::new(), vec![]);
        for replica in scene.deployment.all.iter().filter(|process| process.name == "court") {
            signal(replica.id(), "STOP");
            let posted = scene.post(5).await;
            scene.assert_opened_once(&posted).await;
            holders.extend(holder());
            signal(replica.id(), "CONT");
            requests.extend(posted.into_iter().chain(scene.post(5).await));
        }
        scene.assert_opened_once(&requests).await;
        assert_eq!(holders.len(), 2, "each replica should have relayed");
        let answers = scene
            .published("court")
            .into_iter()
            .filter(|event| event["type"] == "RequestInitiateSucceeded");
        assert_eq!(answers.count(), requests.len(), "the paused relay must not publish again");
    });
}

#[test]
fn the_relay_dies_among_commits_of_several_events() {
    run(async {
        let mut scene = Scene::new(cluster_flags(), 1).await;
        let (operator, path) = (scene.club.operator.clone(), format!("/wallets/{}", scene.ada.id));
        let credit = async |number: u32| {
            let send = || {
                operator
                    .post(format!("{path}/credits"), json!({"amount": 1}))
                    .key(&number.to_string())
            };
            eventually("a credit is taken", || async {
                (send().await.status == 201).then_some(())
            })
            .await;
        };
        for round in 0..3 {
            let kill = async {
                tokio::time::sleep(Duration::from_millis(100)).await;
                scene.deployment.process("wallet").restart().await;
            };
            tokio::join!(join_all((round * 50..round * 50 + 50).map(&credit)), kill);
        }
        assert_eq!(operator.get(&path).await.expect(200)["balance"], 150);
        assert_eq!(operator.items(format!("{path}/entries?limit=500")).await.len(), 150);
        let versions: Vec<_> = scene
            .published("wallet")
            .iter()
            .map(|event| event["aggregateversion"].as_u64().unwrap())
            .collect();
        assert_eq!(versions, (1..=150).collect::<Vec<_>>());
        let commits = scene
            .database("wallet")
            .await
            .collection::<Document>("commits")
            .count_documents(doc! {})
            .await;
        assert!(commits.unwrap() < 150, "some credits should have shared a commit");
    });
}

/// A transaction holds its commits back while later ones finish, and gives them all one timestamp.
#[test]
fn commits_are_held_while_later_ones_finish_and_more_than_a_batch_share_a_timestamp() {
    run(async {
        let scene = Scene::new(cluster_flags(), 1).await;
        let first = scene.post(1).await;
        scene.assert_opened_once(&first).await;
        let database = scene.database("court").await;
        let commits = database.collection::<Document>("commits");
        let check =
            commits.find_one(doc! { "_id": { "$regex": &first[0] } }).await.unwrap().unwrap();

        // The same answer again, which has no effect, in streams of its own.
        let copy = |number| {
            let mut events: Value = serde_json::from_str(check.get_str("events").unwrap()).unwrap();
            events[0]["subject"] = format!("held-{number}").into();
            let mut copy = check.clone();
            copy.extend(doc! { "_id": format!("window-check/held-{number}#000000000001"), "events": events.to_string() });
            copy
        };
        let mut session = database.client().start_session().await.unwrap();
        session.start_transaction().await.unwrap();
        commits.insert_many((0..1500).map(copy)).session(&mut session).await.unwrap();
        scene.assert_opened_once(&scene.post(3).await).await;
        session.commit_transaction().await.unwrap();

        let held = || {
            scene
                .published("court")
                .iter()
                .filter(|event| text(&event["subject"]).starts_with("held"))
                .count()
        };
        eventually("every held commit is published once", || async {
            (held() == 1500).then_some(())
        })
        .await;
    });
}

#[test]
fn redis_is_flushed_or_full_and_the_oplog_rolls_over() {
    run(async {
        let servers = Servers::up("--oplogSize 1 --syncdelay 1").await;
        let mut scene = Scene::new(servers.flags(&servers.mongodb_url()), 1).await;
        events_are_published_after_a_flush_before_the_groups_exist(&mut scene).await;
        redis_reaches_maxmemory_and_then_has_room(&scene).await;
        the_oplog_rolls_over_while_the_relay_is_down(&mut scene).await;
    });
}

async fn events_are_published_after_a_flush_before_the_groups_exist(scene: &mut Scene) {
    scene.deployment.process("court").kill();
    let mut requests = scene.post(5).await;
    let ids_before: Vec<_> =
        scene.published("partner-request").iter().map(|event| event["id"].clone()).collect();
    scene.redis::<()>(&["FLUSHALL"]);
    // Posting needs the rules, which only the court service can publish again.
    let refilled = || async { (scene.published("partner-request").len() >= 5).then_some(()) };
    eventually("the stream is refilled", refilled).await;
    scene.deployment.process("court").restart().await;
    requests.extend(scene.post(5).await);

    scene.assert_opened_once(&requests).await;
    let after = scene.published("partner-request");
    assert!(
        ids_before.iter().all(|id| after.iter().any(|event| event["id"] == *id)),
        "an event keeps its id"
    );
}

async fn redis_reaches_maxmemory_and_then_has_room(scene: &Scene) {
    scene.redis::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    let make_room = async {
        let refused = || async {
            scene.redis::<String>(&["INFO", "errorstats"]).contains("OOM").then_some(())
        };
        eventually("Redis refuses a write", refused).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        scene.redis::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    };
    let (requests, ()) = tokio::join!(scene.post(5), make_room);
    scene.assert_opened_once(&requests).await;
}

async fn the_oplog_rolls_over_while_the_relay_is_down(scene: &mut Scene) {
    // With the lease taken, the court service answers but nothing relays its answers.
    let lease = scene.key("court", "lease");
    scene.redis::<()>(&["SET", &lease, "nobody"]);
    let requests = scene.post(5).await;
    let (database, filler) = (scene.database("court").await, scene.database("filler").await);
    let commits = database.collection::<Document>("commits");
    let answered = doc! { "_id": { "$regex": requests.join("|") } };
    eventually("the court has answered", || async {
        (commits.count_documents(answered.clone()).await.unwrap() == 5).then_some(())
    })
    .await;

    let oplog = database.client().database("local").collection::<Document>("oplog.rs");
    let rolled_over = || async {
        filler.collection("filler").insert_one(doc! { "text": "x".repeat(400_000) }).await.unwrap();
        let remembered = oplog.find(doc! { "ns": { "$ne": filler.name().to_owned() + ".filler" }, "op": { "$in": ["i", "c"] } }).limit(1).await.ok()?;
        remembered.try_collect::<Vec<_>>().await.ok()?.is_empty().then_some(())
    };
    eventually("the oplog has rolled over", rolled_over).await;
    scene.redis::<()>(&["DEL", &lease]);
    scene.assert_opened_once(&requests).await;
}
