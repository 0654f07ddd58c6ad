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

const SHORT_WAIT: Duration = Duration::from_millis(500);
const CLAIMED_AFTER: Duration = Duration::from_secs(3);

/// Every service's events in one list. An event's position is its index plus one.
pub struct Network {
    fate: Fate,
    published: watch::Sender<Vec<Arc<Envelope>>>,
    groups: Mutex<BTreeMap<(String, &'static str), Queue>>,
}

#[derive(Default)]
struct Queue {
    seen: usize,
    /// What is not yet acknowledged, and when it is next delivered.
    due: BTreeMap<usize, Instant>,
}

impl Network {
    pub fn new(fate: Fate) -> Self {
        Self { fate, published: watch::Sender::default(), groups: Mutex::default() }
    }

    pub fn publish(&self, events: impl Iterator<Item = Arc<Envelope>>) {
        self.published.send_modify(|published| published.extend(events));
    }

    pub fn publish_everything_again(&self) {
        let mut everything = self.published.borrow().clone();
        self.fate.shuffle(&mut everything);
        self.publish(everything.into_iter());
    }

    pub fn event_names(&self) -> Vec<String> {
        self.published.borrow().iter().map(|event| event.name.clone()).collect()
    }

    /// A group's queue, with what has been published since the last look.
    fn with_queue<T>(&self, group: &Group, look: impl FnOnce(&mut Queue) -> T) -> T {
        let (published, mut groups) = (self.published.borrow(), self.groups.lock().unwrap());
        let queue = groups.entry((group.name.clone(), group.source)).or_default();
        for (index, event) in published.iter().enumerate().skip(queue.seen) {
            if event.service() == group.source && group.wants(&event.aggregate) {
                queue.due.insert(index, Instant::now() + self.delay(group));
            }
        }
        queue.seen = published.len();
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
        let published = self.network.published.subscribe();
        let seen = published.borrow().len();
        Ok(Box::new(Follower { source, published, seen }))
    }

    async fn head(&self, source: &'static str) -> Result<Arc<Head>> {
        let mut head = Head { complete: true, live: true, ..Head::default() };
        for (event, position) in self.network.published.borrow().iter().zip(1..) {
            if event.service() == source {
                head.latest.insert(event.aggregate.clone(), position);
            }
        }
        Ok(Arc::new(head))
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
        let (now, mut published) = (Instant::now(), network.published.subscribe());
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
        let events: Vec<_> = taken.iter().map(|index| published.borrow()[*index].clone()).collect();
        network.publish(events.iter().filter(|_| network.fate.strikes(30)).cloned());
        let acknowledge = async move {
            life.step().await?;
            network.with_queue(&group, |queue| queue.due.retain(|index, _| !taken.contains(index)));
            Ok(())
        };
        Ok(Some(Delivery { events, acknowledge: acknowledge.boxed() }))
    }
}

struct Follower {
    source: &'static str,
    published: watch::Receiver<Vec<Arc<Envelope>>>,
    seen: usize,
}

#[async_trait]
impl Tail for Follower {
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>> {
        timeout(SHORT_WAIT, self.published.changed()).await.ok();
        let published = self.published.borrow_and_update();
        let new = &published[std::mem::replace(&mut self.seen, published.len())..];
        Ok(new.iter().filter(|event| event.service() == self.source).cloned().collect())
    }
}
