//! Feeds a group's events to its handler: in batches, acknowledging only afterwards.

mod dead_letter;
mod projections;
mod reactions;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use async_trait::async_trait;
pub use dead_letter::{DeadLetter, DeadLetters};
use deuce_kernel::{Envelope, Topic};
use futures::{FutureExt, future::join_all};
pub(crate) use projections::Projections;
pub use reactions::Reaction;
pub(crate) use reactions::Reactions;
use tokio::{
    sync::{Notify, Semaphore, watch},
    time::{Instant, timeout_at},
};

use crate::{
    Error, Result, Service,
    backoff::Pauses,
    commands::{Publication, Unpublished},
    observe::trace,
    outlast_outages,
    ports::{Delivery, Group, LARGEST_DELIVERY, Position},
};

const UNACKNOWLEDGED_BATCHES: usize = 32;
/// Short, because readers wait for an event until it is handled or set aside.
const RETRY_PAUSES_MILLIS: [u64; 3] = [20, 100, 500];

pub(crate) type Failure = (Arc<Envelope>, Error);

#[async_trait]
pub(crate) trait Handler: Send + Sync {
    fn topics(&self) -> Vec<Topic>;

    fn pace(&self) -> Pace {
        Pace { batch: LARGEST_DELIVERY, linger: None }
    }

    /// Returns the events that failed. Handling any event again must be harmless.
    async fn handle(
        &self,
        service: &Service,
        events: &[Arc<Envelope>],
        unpublished: &Unpublished,
    ) -> Vec<Failure>;
}

pub(crate) struct Pace {
    pub batch: usize,
    /// How long after taking a batch to take the next, unless a reader is waiting for it.
    pub linger: Option<Duration>,
}

pub(crate) struct Consumer {
    pub group: Group,
    pub handler: Arc<dyn Handler>,
    /// The most that the group is known to have handled. It also ticks at each acknowledgement.
    pub handled: watch::Sender<Position>,
    /// A reader is waiting.
    pub hurry: Notify,
}

impl Consumer {
    /// One consumer for each service that the handler listens to.
    pub fn for_each_source(name: &str, handler: Arc<dyn Handler>) -> Vec<Arc<Self>> {
        let mut topics = handler.topics();
        topics.sort();
        topics.dedup();
        let consumer = |topics: &[Topic]| {
            let group = Group {
                batch: handler.pace().batch,
                ..Group::new(name, topics[0].service, topics)
            };
            Arc::new(Self {
                group,
                handler: handler.clone(),
                handled: watch::Sender::new(0),
                hurry: Notify::new(),
            })
        };
        topics.chunk_by(|a, b| a.service == b.service).map(consumer).collect()
    }

    pub async fn run(self: Arc<Self>, service: Service) -> Result<()> {
        let subscribe = || service.ports().bus.subscribe(&self.group);
        let mut subscription = outlast_outages("join a consumer group", subscribe).await?;
        let room = Arc::new(Semaphore::new(UNACKNOWLEDGED_BATCHES));
        let mut pauses = Pauses::default();
        while !service.is_stopping() {
            let place = room.clone().acquire_owned().await.expect("the semaphore is never closed");
            let Delivery { events, is_full, acknowledge } = match subscription.next().await {
                Ok(Some(delivery)) => delivery,
                Ok(None) => continue,
                Err(error) => {
                    pauses.after("read events", &error).await;
                    continue;
                }
            };
            pauses = Pauses::default();
            let linger = self.handler.pace().linger.filter(|_| !is_full);
            let next_batch_at = linger.map(|linger| Instant::now() + linger);
            let unpublished = Unpublished::default();
            let failures = self.handle(&service, events, &unpublished).await;

            // The rest happens beside the next batch, so that a bad event holds up no other.
            let (consumer, owner) = (self.clone(), service.clone());
            service.spawn(async move {
                let retries =
                    failures.into_iter().map(|failed| consumer.retry(&owner, failed, &unpublished));
                join_all(retries).await.into_iter().collect::<Result<()>>()?;
                let publications = std::mem::take(&mut *unpublished.lock());
                Publication::wait_for(publications).await;
                acknowledge.await?;
                consumer.handled.send_modify(|_| ());
                drop(place);
                Ok(())
            });
            if let Some(next_batch_at) = next_batch_at {
                timeout_at(next_batch_at, self.hurry.notified()).await.ok();
            }
        }
        Ok(())
    }

    /// Waits out any outage, which is no fault of an event's, and returns the other failures.
    async fn handle(
        &self,
        service: &Service,
        mut events: Vec<Arc<Envelope>>,
        unpublished: &Unpublished,
    ) -> Vec<Failure> {
        let (mut failures, mut pauses) = (vec![], Pauses::default());
        while !events.is_empty() {
            let attempt = AssertUnwindSafe(self.handler.handle(service, &events, unpublished));
            let failed = attempt.catch_unwind().await.unwrap_or_else(|_panic| {
                let panicked = Error::internal("the handler panicked");
                events.iter().map(|event| (event.clone(), panicked.clone())).collect()
            });
            let (outages, faults): (Vec<_>, Vec<_>) =
                failed.into_iter().partition(|(_, error)| error.is_outage());
            failures.extend(faults);
            if let Some((_, error)) = outages.first() {
                pauses.after("handle events", error).await;
            }
            events = outages.into_iter().map(|(event, _)| event).collect();
        }
        failures
    }

    async fn retry(
        &self,
        service: &Service,
        failure: Failure,
        unpublished: &Unpublished,
    ) -> Result<()> {
        let (event, mut error) = failure;
        for pause in RETRY_PAUSES_MILLIS {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            match self.handle(service, vec![event.clone()], unpublished).await.pop() {
                Some((_, again)) => error = again,
                None => return Ok(()),
            }
        }
        trace::within(event.traceparent, DeadLetter::set_aside(service, &self.group, event, &error))
            .await
    }
}
