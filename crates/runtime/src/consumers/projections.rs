use std::{cmp::Reverse, mem::take, sync::Arc, time::Duration};

use async_trait::async_trait;
use deuce_kernel::{Envelope, Event, Topic};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::task::coop::consume_budget;

use super::{Failure, Handler};
use crate::{Result, Row, Service, commands::Unpublished};

const EVENTS_PER_BATCH: usize = 8_000;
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
    fn linger(&self) -> Option<Duration> {
        Some(Duration::from_millis(250))
    }

    fn batch(&self) -> usize {
        EVENTS_PER_BATCH
    }

    /// A row's version is its record of the message, so the two are written together.
    async fn handle(
        &self,
        service: &Service,
        events: &[Arc<Envelope>],
        _: &Unpublished,
    ) -> Vec<Failure> {
        let projecting =
            events.iter().map(|event| async move { (event, self.rows(service, event).await) });
        let mut projecting = FuturesUnordered::from_iter(projecting);
        let (mut rows, mut failures, mut in_rows) = (vec![], vec![], vec![]);
        while let Some((event, projected)) = projecting.next().await {
            // A large batch lets other tasks run in between.
            consume_budget().await;
            match projected {
                Ok(more) => {
                    rows.extend(more);
                    in_rows.push(event);
                }
                Err(error) => failures.push((event.clone(), error)),
            }
            if rows.len() >= ROWS_PER_TRANSACTION || projecting.is_empty() {
                let events = take(&mut in_rows).into_iter();
                if let Err(error) = store(service, take(&mut rows)).await {
                    failures.extend(events.map(|event| (event.clone(), error.clone())));
                }
            }
        }
        failures
    }
}

async fn store(service: &Service, mut rows: Vec<Row>) -> Result<()> {
    // One order for all replicas also keeps their transactions from deadlocking.
    rows.sort_unstable_by(|a, b| {
        (a.table, &a.id, Reverse(a.version)).cmp(&(b.table, &b.id, Reverse(b.version)))
    });
    rows.dedup_by(|older, newer| (older.table, &older.id) == (newer.table, &newer.id));
    if rows.is_empty() { Ok(()) } else { service.ports().read_model.upsert(rows).await }
}
