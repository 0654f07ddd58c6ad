//! Readers beside the relay take their events from memory. Redis must see no difference.

use deuce_runtime::ports::{Delivery, Tail};
use deuce_testkit::{cluster_flags, flag};
use redis::streams::{StreamInfoGroup, StreamInfoGroupsReply};

use super::*;
use crate::{app::run, faults::redis};

const BATCH: usize = 20;

struct Scene {
    flags: Vec<String>,
    ports: Ports,
    group: Group,
    reader: Box<dyn Subscription>,
    tail: Box<dyn Tail>,
    _keep: (DropGuard, TempDir),
}

impl Scene {
    /// The group has read once, so its reader knows where it is.
    async fn new() -> Self {
        let (flags, group) = (cluster_flags(), Group::new("suite", "court", &[]));
        let (ports, folder) = ports_with(flags.clone()).await;
        let reader = ports.bus.subscribe(&group).await.unwrap();
        let (tail, _keep) = (ports.bus.tail("court").await.unwrap(), (relay(&ports.bus), folder));
        let is_tailing = || async { ports.bus.head("court").await.unwrap().complete.then_some(()) };
        eventually("the relay has started", is_tailing).await;
        let mut scene = Self { flags, ports, group, reader, tail, _keep };
        scene.publish(BATCH).await;
        next(&mut scene.reader).await.acknowledge.await.unwrap();
        scene
    }

    /// Gives the events as the tail got them.
    async fn publish(&mut self, count: usize) -> Vec<Arc<Envelope>> {
        let commits = Vec::from_iter((0..count).map(|_| commit(&Uuid::new_v4().to_string(), 1)));
        let head = async || self.ports.bus.head("court").await.unwrap().of(RulesEvent::TOPIC);
        let before = head().await;
        self.ports.store.append(&commits).await.unwrap();
        eventually("they are published", || async { (head().await > before).then_some(()) }).await;
        let mut events = vec![];
        while events.len() < count {
            events.extend(self.tail.next().await.unwrap());
        }
        events
    }

    /// Redis has an entry a moment before the relay keeps it, so this can take several batches.
    async fn take_from_memory(&mut self) -> Delivery {
        for _ in 0..10 {
            let (published, mut unread) = (self.publish(BATCH).await, BATCH);
            while unread > 0 {
                let taken = next(&mut self.reader).await;
                if taken.events.len() == BATCH && Arc::ptr_eq(&taken.events[0], &published[0]) {
                    return taken;
                }
                unread -= taken.events.len();
                taken.acknowledge.await.unwrap();
            }
        }
        panic!("the reader and the tail never shared one copy");
    }

    fn redis<T: redis::FromRedisValue>(&self, before: &[&str], after: &[&str]) -> T {
        let stream = format!("{}:{{court}}:events", flag(&self.flags, "--namespace"));
        redis(flag(&self.flags, "--redis-url"), &[before, &[&stream], after].concat())
    }

    fn lag_and_pending(&self) -> (Option<usize>, usize) {
        let StreamInfoGroupsReply { groups } = self.redis(&["XINFO", "GROUPS"], &[]);
        let StreamInfoGroup { lag, pending, .. } = groups[0];
        (lag, pending)
    }
}

async fn next(reader: &mut Box<dyn Subscription>) -> Delivery {
    let delivery = async {
        loop {
            if let Some(delivery) = reader.next().await.unwrap() {
                return delivery;
            }
        }
    };
    tokio::time::timeout(PATIENCE, delivery).await.expect("nothing was delivered")
}

fn ids(events: &[Arc<Envelope>]) -> Vec<Uuid> {
    events.iter().map(|event| event.id).collect()
}

#[test]
fn what_is_taken_from_memory_is_pending_until_another_replica_finishes_it() {
    run(async {
        let mut scene = Scene::new().await;
        let Delivery { events: taken, .. } = scene.take_from_memory().await;
        assert_eq!(scene.lag_and_pending(), (Some(0), BATCH));

        let again = next(&mut scene.ports.bus.subscribe(&scene.group).await.unwrap()).await;
        assert_eq!(ids(&again.events), ids(&taken));
        again.acknowledge.await.unwrap();
        assert_eq!(scene.lag_and_pending(), (Some(0), 0));
    });
}

#[test]
fn after_a_trickle_batches_come_from_memory_again() {
    run(async {
        let mut scene = Scene::new().await;
        for _ in 0..12 {
            let (published, read) = (scene.publish(1).await, next(&mut scene.reader).await);
            assert_eq!(ids(&read.events), ids(&published));
            read.acknowledge.await.unwrap();
        }
        scene.take_from_memory().await.acknowledge.await.unwrap();
        assert_eq!(scene.lag_and_pending(), (Some(0), 0));
    });
}

#[test]
fn what_another_replica_has_read_is_not_taken_again() {
    run(async {
        let mut scene = Scene::new().await;
        scene.publish(BATCH).await;
        let mut other = scene.ports.bus.subscribe(&scene.group).await.unwrap();
        next(&mut other).await.acknowledge.await.unwrap();

        let later = scene.publish(BATCH).await;
        assert_eq!(ids(&next(&mut scene.reader).await.events), ids(&later));
    });
}

#[test]
fn an_entry_that_the_relay_did_not_add_is_not_passed_over() {
    run(async {
        let mut scene = Scene::new().await;
        let by_hand = commit("by-hand", 1).events;
        scene.redis::<String>(&["XADD"], &["*", "event", &by_hand[0].to_json()]);
        let published = scene.publish(BATCH).await;

        assert_eq!((published.len(), published[0].id), (BATCH + 1, by_hand[0].id));
        assert_eq!(ids(&next(&mut scene.reader).await.events), ids(&published));
    });
}

#[test]
fn a_group_is_not_moved_past_entries_that_redis_has_lost() {
    run(async {
        let mut scene = Scene::new().await;
        scene.publish(BATCH).await;
        scene.redis::<()>(&["XTRIM"], &["MAXLEN", "0"]);
        assert!(scene.reader.next().await.unwrap().is_none());
        assert!(scene.reader.next().await.unwrap().is_none());
    });
}
