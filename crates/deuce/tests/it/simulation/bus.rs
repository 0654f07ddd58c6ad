//! A bus that keeps only the port's promise: every event arrives, some time, at least once.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Error, Result,
    ports::{Bus, Delivery, Dependency, Group, Head, Position, RelayState, Subscription, Tail},
};
use futures::FutureExt;
use tokio::{
    sync::watch,
    time::{Instant, timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{fate::Fate, ports::Life};

const SHORT_WAIT: Duration = Duration::from_secs(2);
const CLAIMED_AFTER: Duration = Duration::from_secs(3);

pub struct Network {
    fate: Fate,
    streams: BTreeMap<&'static str, watch::Sender<Stream>>,
    groups: Mutex<BTreeMap<(String, &'static str), Queue>>,
}

/// An event's position is its index plus one.
#[derive(Default)]
struct Stream {
    events: Vec<Arc<Envelope>>,
    head: Head,
}

#[derive(Default)]
struct Queue {
    seen: usize,
    /// What is not yet acknowledged, and when it is next delivered.
    due: BTreeMap<usize, Instant>,
}

impl Network {
    pub fn new(fate: Fate, services: &[&'static str]) -> Self {
        let streams = services.iter().map(|name| (*name, watch::Sender::default())).collect();
        Self { fate, streams, groups: Mutex::default() }
    }

    pub fn publish(&self, events: impl Iterator<Item = Arc<Envelope>>) {
        for event in events {
            self.streams[event.service()].send_modify(|stream| {
                stream.events.push(event.clone());
                stream.head.advance(&event, stream.events.len() as Position);
            });
        }
    }

    pub fn publish_everything_again(&self) {
        let mut everything = self.everything();
        self.fate.shuffle(&mut everything);
        self.publish(everything.into_iter());
    }

    pub fn everything(&self) -> Vec<Arc<Envelope>> {
        self.streams.values().flat_map(|stream| stream.borrow().events.clone()).collect()
    }

    /// A group's queue, with what has been published since the last look.
    fn with_queue<T>(&self, group: &Group, look: impl FnOnce(&mut Queue) -> T) -> T {
        let (stream, mut groups) =
            (self.streams[group.source].borrow(), self.groups.lock().unwrap());
        let queue = groups.entry((group.name.clone(), group.source)).or_default();
        for (index, event) in stream.events.iter().enumerate().skip(queue.seen) {
            if group.wants(event) {
                queue.due.insert(index, Instant::now() + self.delay(group));
            }
        }
        queue.seen = stream.events.len();
        look(queue)
    }

    /// Now and then long enough for a saga's deadline to pass.
    fn delay(&self, group: &Group) -> Duration {
        let most_millis = match () {
            () if group.name.ends_with("reactions") && self.fate.strikes(150) => 80_000,
            () if self.fate.strikes(8) => 300,
            () => 5,
        };
        Duration::from_millis(self.fate.pick(0..most_millis))
    }
}

#[derive(Clone)]
pub struct SimulatedBus {
    pub network: Arc<Network>,
    pub life: Life,
}

#[async_trait]
impl Dependency for SimulatedBus {
    fn name(&self) -> &'static str {
        "network"
    }

    async fn ping(&self) -> Result<()> {
        self.life.step().await
    }
}

#[async_trait]
impl Bus for SimulatedBus {
    /// The store publishes as it appends.
    async fn relay(&self, _: CancellationToken) {}

    async fn subscribe(&self, group: &Group) -> Result<Box<dyn Subscription>> {
        Ok(Box::new(Member { bus: self.clone(), group: group.clone() }))
    }

    /// Read models here are only empty when their groups are new.
    async fn rewind(&self, _: &Group) -> Result<()> {
        Ok(())
    }

    async fn tail(&self, source: &'static str) -> Result<Box<dyn Tail>> {
        let stream = self.network.streams[source].subscribe();
        let seen = stream.borrow().events.len();
        Ok(Box::new(Follower { stream, seen }))
    }

    async fn head(&self, source: &'static str) -> Result<Arc<Head>> {
        let head = self.network.streams[source].borrow().head.clone();
        Ok(Arc::new(Head { complete: true, live: true, ..head }))
    }

    async fn lag(&self, _: &Group) -> Result<Duration> {
        Err(Error::internal("nobody watches the simulation"))
    }

    async fn relay_state(&self) -> Result<RelayState> {
        Err(Error::internal("nobody watches the simulation"))
    }

    async fn recent(&self, _: usize) -> Result<Vec<Arc<Envelope>>> {
        Err(Error::internal("nobody watches the simulation"))
    }

    async fn handled(&self, group: &Group) -> Result<Position> {
        Ok(self
            .network
            .with_queue(group, |queue| *queue.due.keys().next().unwrap_or(&queue.seen) as Position))
    }
}

struct Member {
    bus: SimulatedBus,
    group: Group,
}

#[async_trait]
impl Subscription for Member {
    async fn next(&mut self) -> Result<Option<Delivery>> {
        let (SimulatedBus { network, life }, group) = (self.bus.clone(), self.group.clone());
        life.halt_if_dead().await;
        let (now, mut published) = (Instant::now(), network.streams[group.source].subscribe());
        let (mut taken, next_due) = network.with_queue(&group, |queue| {
            let ready = queue.due.iter_mut().filter(|(_, due)| **due <= now);
            let take = |(index, due): (&usize, &mut Instant)| {
                *due = now + CLAIMED_AFTER;
                *index
            };
            (ready.map(take).collect::<Vec<_>>(), queue.due.values().min().copied())
        });
        if taken.is_empty() {
            timeout_at(
                next_due.unwrap_or(now + SHORT_WAIT).min(now + SHORT_WAIT),
                published.changed(),
            )
            .await
            .ok();
            return Ok(None);
        }
        network.fate.shuffle(&mut taken);
        let events: Vec<_> =
            taken.iter().map(|index| published.borrow().events[*index].clone()).collect();
        network.publish(events.iter().filter(|_| network.fate.strikes(30)).cloned());
        let acknowledge = async move {
            life.step().await?;
            network.with_queue(&group, |queue| queue.due.retain(|index, _| !taken.contains(index)));
            Ok(())
        };
        Ok(Some(Delivery { events, is_full: false, acknowledge: acknowledge.boxed() }))
    }
}

struct Follower {
    stream: watch::Receiver<Stream>,
    seen: usize,
}

#[async_trait]
impl Tail for Follower {
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>> {
        timeout(SHORT_WAIT, self.stream.changed()).await.ok();
        let events = &self.stream.borrow_and_update().events;
        Ok(events[std::mem::replace(&mut self.seen, events.len())..].to_vec())
    }
}
