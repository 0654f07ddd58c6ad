use std::{
    collections::{BTreeMap, btree_map::Entry},
    mem::take,
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use deuce_kernel::{Envelope, Event, Topic};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use tokio::task::coop::consume_budget;

use super::{Failure, Handler, Pace};
use crate::{Result, Row, Service, commands::Unpublished};

/// Redis hands over fewer at a time.
const LARGEST_BATCH: usize = 20_000;
const LINGER: Duration = Duration::from_millis(500);
const EVENTS_AT_ONCE: usize = 1_000;
/// A transaction that is too large for the database's time-out would be tried again for ever.
const ROWS_PER_TRANSACTION: usize = 10_000;

type Project =
    dyn Fn(&Service, &Envelope) -> Result<BoxFuture<'static, Result<Vec<Row>>>> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Projections(Vec<(Topic, Arc<Project>)>);

impl Projections {
    pub fn add<E: Event, F>(
        &mut self,
        project: impl Fn(&Service, &Envelope, E) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Vec<Row>>> + Send + 'static,
    {
        let decode_and_project = move |service: &Service, envelope: &Envelope| {
            Ok(project(service, envelope, E::decode(envelope)?).boxed())
        };
        self.0.push((E::TOPIC, Arc::new(decode_and_project)));
    }

    pub async fn rows(&self, service: &Service, event: &Envelope) -> Result<Vec<Row>> {
        let mut rows = vec![];
        for (_, project) in self.0.iter().filter(|(topic, _)| event.is_about(*topic)) {
            let projected = project(service, event)?.await?;
            rows.extend(projected.into_iter().map(|row| Row { version: event.version, ..row }));
        }
        Ok(rows)
    }
}

#[async_trait]
impl Handler for Projections {
    fn topics(&self) -> Vec<Topic> {
        self.0.iter().map(|(topic, _)| *topic).collect()
    }

    /// No saga waits for a table. A larger batch takes fewer transactions, and writes a row or a
    /// page of an index that changes twice only once.
    fn pace(&self) -> Pace {
        Pace { batch: LARGEST_BATCH, linger: Some(LINGER) }
    }

    /// A row's version is its record of the message, so the two are written together.
    async fn handle(
        &self,
        service: &Service,
        events: &[Arc<Envelope>],
        _: &Unpublished,
    ) -> Vec<Failure> {
        let project = |at: usize| self.rows(service, &events[at]).map(move |rows| (at, rows));
        let mut projecting =
            stream::iter(0..events.len()).map(project).buffer_unordered(EVENTS_AT_ONCE);
        let (mut transaction, mut failures) = (Transaction::default(), vec![]);
        while let Some((at, projected)) = projecting.next().await {
            // A large batch lets other tasks run in between.
            consume_budget().await;
            match projected {
                Ok(rows) => transaction.add(&events[at], rows),
                Err(error) => failures.push((events[at].clone(), error)),
            }
            if transaction.rows.len() >= ROWS_PER_TRANSACTION {
                failures.extend(take(&mut transaction).store(service).await);
            }
        }
        failures.extend(transaction.store(service).await);
        failures
    }
}

#[derive(Default)]
struct Transaction<'a> {
    events: Vec<&'a Arc<Envelope>>,
    /// The newest of each. One order for all replicas keeps their transactions from deadlocking.
    rows: BTreeMap<(&'static str, String), Row>,
}

impl<'a> Transaction<'a> {
    fn add(&mut self, event: &'a Arc<Envelope>, rows: Vec<Row>) {
        self.events.push(event);
        for row in rows {
            match self.rows.entry((row.table, row.id.clone())) {
                Entry::Occupied(known) if known.get().version >= row.version => {}
                place => drop(place.insert_entry(row)),
            }
        }
    }

    async fn store(self, service: &Service) -> Vec<Failure> {
        if self.rows.is_empty() {
            return vec![];
        }
        let stored = service.ports().read_model.upsert(self.rows.into_values().collect()).await;
        let Err(error) = stored else { return vec![] };
        self.events.into_iter().map(|event| (event.clone(), error.clone())).collect()
    }
}
