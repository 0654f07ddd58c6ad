use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use compact_str::CompactString;
use deuce_kernel::{Envelope, Topic};
use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::Dependency;
use crate::Result;

/// A place in one service's published stream. Later is larger.
pub type Position = u64;

/// The most entries that one read of a stream brings.
pub const LARGEST_DELIVERY: usize = 2500;

/// Carries every service's events, at least once and in no promised order.
#[async_trait]
pub trait Bus: Dependency {
    /// Moves this service's commits onto its stream, until told to stop.
    async fn relay(&self, stop: CancellationToken);

    /// Says that this replica is about to store something, in case the relay is dozing.
    fn expect_commits(&self) {}

    /// Joins a group. A new group gets every event there has ever been.
    async fn subscribe(&self, group: &Group) -> Result<Box<dyn Subscription>>;

    /// Makes a group get every event again.
    async fn rewind(&self, group: &Group) -> Result<()>;

    /// Follows a service's events from now on. Some may be missed in an outage.
    async fn tail(&self, source: &'static str) -> Result<Box<dyn Tail>>;

    async fn head(&self, source: &'static str) -> Result<Arc<Head>>;

    /// The position up to which a group has acknowledged everything.
    async fn handled(&self, group: &Group) -> Result<Position>;

    /// How long the oldest event that a group has not acknowledged has waited.
    async fn lag(&self, group: &Group) -> Result<Duration>;

    async fn relay_state(&self) -> Result<RelayState>;

    /// This service's latest events: about `limit` of them, in no promised order.
    async fn recent(&self, limit: usize) -> Result<Vec<Arc<Envelope>>>;
}

#[derive(Clone, Copy, Debug)]
pub struct RelayState {
    /// How long ago the relay last had nothing left to publish. `None` if it has never run.
    pub lag: Option<Duration>,
    /// How many entries the stream holds in Redis for the services.
    pub entries: u64,
}

/// The replicas of one consumer, which share the events of one source between them.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub source: &'static str,
    /// Other events are acknowledged unread. Empty means all.
    pub topics: Vec<Topic>,
    /// The most positions to take at once from memory, where [`LARGEST_DELIVERY`] does not hold.
    pub batch: usize,
}

impl Group {
    pub fn new(name: &str, source: &'static str, topics: &[Topic]) -> Self {
        Self { name: name.to_owned(), source, topics: topics.to_vec(), batch: LARGEST_DELIVERY }
    }

    /// Whether it may want an event of this kind of aggregate.
    pub fn follows(&self, aggregate: &str) -> bool {
        self.topics.is_empty() || self.topics.iter().any(|topic| topic.aggregate == aggregate)
    }

    pub fn wants(&self, event: &Envelope) -> bool {
        self.topics.is_empty() || self.topics.iter().any(|topic| event.is_about(*topic))
    }
}

/// How far a service's stream has got.
#[derive(Clone, Debug, Default)]
pub struct Head {
    /// False while the stream is being refilled from the event store.
    pub complete: bool,
    /// Whether a relay was up to date a moment ago.
    pub live: bool,
    /// The last position of each kind of aggregate.
    pub latest: HashMap<CompactString, Position>,
    /// The same, but for [changes](Topic::changes).
    pub changed: HashMap<CompactString, Position>,
    /// No aggregate that is missing from one of those has such an event after this.
    pub others: Position,
}

impl Head {
    pub fn of(&self, topic: Topic) -> Position {
        let positions = if topic.only_changes { &self.changed } else { &self.latest };
        positions.get(topic.aggregate).copied().unwrap_or(self.others)
    }

    pub fn advance(&mut self, event: &Envelope, position: Position) {
        self.latest.insert(event.aggregate.clone(), position);
        if event.is_change() {
            self.changed.insert(event.aggregate.clone(), position);
        }
    }
}

#[async_trait]
pub trait Subscription: Send {
    /// Whatever is waiting, or `None` after a short wait.
    async fn next(&mut self) -> Result<Option<Delivery>>;
}

pub struct Delivery {
    pub events: Vec<Arc<Envelope>>,
    /// More is probably waiting.
    pub is_full: bool,
    /// Until this has run, the events may be delivered again.
    pub acknowledge: BoxFuture<'static, Result<()>>,
}

#[async_trait]
pub trait Tail: Send {
    /// Whatever is new, or nothing after a short wait.
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>>;
}
