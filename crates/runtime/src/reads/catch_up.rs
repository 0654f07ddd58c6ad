use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use deuce_kernel::Topic;
use futures::future::try_join_all;
use tokio::time::{sleep, timeout};

use super::Reads;
use crate::{Error, Result, Service, consumers::Consumer, ports::Position};

const PROJECTION_PATIENCE: Duration = Duration::from_secs(5);
const REACTION_PATIENCE: Duration = Duration::from_secs(1);
/// How often to ask about progress that another replica makes.
const POLL: Duration = Duration::from_millis(3);
const POLL_FOR_RELAY: Duration = Duration::from_millis(25);

impl Service {
    /// Waits until the tables hold everything that has been published.
    pub async fn read(&self) -> Result<Reads> {
        self.read_when(None).await
    }

    /// Waits only for these topics, which costs next to nothing while they are quiet. Query no
    /// table that another topic fills.
    pub async fn read_only(&self, topics: &[Topic]) -> Result<Reads> {
        self.read_when(Some(topics)).await
    }

    /// Gives the service a moment to react to what has been published, so that a caller also sees
    /// the direct consequences of their writes elsewhere. Every GET does this. A reaction must not.
    pub async fn settle(&self) {
        timeout(REACTION_PATIENCE, self.catch_up(self.reactors(), None)).await.ok();
    }

    async fn read_when(&self, only: Option<&[Topic]>) -> Result<Reads> {
        let epoch =
            self.await_projections(only).await? ^ self.lifecycle().latest_repair.load(Relaxed);
        Ok(Reads { service: self.clone(), epoch })
    }

    /// Gives the position that the projections had to reach, or the sum for several sources.
    pub(crate) async fn await_projections(&self, only: Option<&[Topic]>) -> Result<u64> {
        let caught_up = timeout(PROJECTION_PATIENCE, self.catch_up(self.projectors(), only)).await;
        caught_up
            .map_err(|_| Error::unavailable(self.name(), "its read model is still catching up"))?
    }

    /// The tables are known to hold a topic's events up to this position.
    pub(super) fn projected(&self, topic: Topic) -> Position {
        let projector = self.projectors().iter().find(|it| it.group.source == topic.service);
        projector.map_or(0, |projector| *projector.handled.borrow())
    }

    async fn catch_up(&self, consumers: &[Arc<Consumer>], only: Option<&[Topic]>) -> Result<u64> {
        let mut waits = Vec::with_capacity(1);
        for consumer in consumers {
            let topics = only.unwrap_or(&consumer.group.topics);
            if topics.iter().any(|topic| topic.service == consumer.group.source) {
                waits.push(self.catch_up_with(consumer, topics));
            }
        }
        Ok(try_join_all(waits).await?.into_iter().fold(0, u64::wrapping_add))
    }

    async fn catch_up_with(&self, consumer: &Consumer, topics: &[Topic]) -> Result<Position> {
        let (bus, group) = (&self.ports().bus, &consumer.group);
        let head = loop {
            let head = bus.head(group.source).await?;
            // Another service may be down, and its stream is then as complete as it can be.
            if head.complete && (head.live || group.source != self.name()) {
                break head;
            }
            sleep(POLL_FOR_RELAY).await;
        };
        let topics = topics.iter().filter(|topic| topic.service == group.source);
        let target = topics.map(|topic| head.of(*topic)).max().unwrap_or(0);

        if *consumer.handled.borrow() < target {
            // Boxed, as it is rare and would make every request's future larger.
            Box::pin(self.wait_for(consumer, target)).await?;
        }
        Ok(target)
    }

    async fn wait_for(&self, consumer: &Consumer, target: Position) -> Result<()> {
        let mut known = consumer.handled.subscribe();
        while *known.borrow_and_update() < target {
            let handled = self.ports().bus.handled(&consumer.group).await?;
            consumer.handled.send_if_modified(|known| {
                let is_news = handled > *known;
                *known = handled.max(*known);
                is_news
            });
            if handled < target {
                consumer.hurry.notify_one();
                timeout(POLL, known.changed()).await.ok();
            }
        }
        Ok(())
    }
}
