use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Result, outlast_outages,
    ports::{Bus, Dependency, Group, Head, Position, RelayState, Subscription, Tail},
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    Logs,
    database::Database,
    log::{Entry, Following},
    subscription::{LogSubscription, Progress, forget},
};
use crate::Streams;

/// A commit is published by being stored: consumers read the event store's own log.
pub struct InProcessBus {
    service: &'static str,
    logs: Logs,
    tables: Database,
    mirror: Option<Streams>,
    groups: Mutex<HashMap<GroupKey, Arc<Mutex<Progress>>>>,
}

type GroupKey = (String, &'static str);

impl InProcessBus {
    pub fn new(
        service: &'static str,
        logs: Logs,
        tables: Database,
        mirror: Option<Streams>,
    ) -> Self {
        Self { service, logs, tables, mirror, groups: Mutex::default() }
    }

    fn progress(&self, group: &Group) -> Arc<Mutex<Progress>> {
        self.groups.lock().entry((group.name.clone(), group.source)).or_default().clone()
    }

    fn mirror_group(&self) -> Group {
        Group::new("redis-mirror", self.service, &[])
    }

    async fn copy_to(&self, streams: &Streams) -> Result<()> {
        let mut subscription = self.subscribe(&self.mirror_group()).await?;
        loop {
            if let Some(delivery) = subscription.next().await? {
                outlast_outages("publish to Redis", || {
                    streams.mirror(self.service, &delivery.events)
                })
                .await?;
                delivery.acknowledge.await?;
            }
        }
    }
}

#[async_trait]
impl Dependency for InProcessBus {
    fn name(&self) -> &'static str {
        self.tables.name()
    }

    async fn ping(&self) -> Result<()> {
        self.tables.ping().await
    }
}

#[async_trait]
impl Bus for InProcessBus {
    async fn relay(&self, stop: CancellationToken) {
        let Some(streams) = &self.mirror else { return };
        while let Some(Err(error)) = stop.run_until_cancelled(self.copy_to(streams)).await {
            tracing::warn!(%error, "cannot publish to Redis");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn subscribe(&self, group: &Group) -> Result<Box<dyn Subscription>> {
        let log = self.logs[group.source].clone();
        Ok(Box::new(
            LogSubscription::resume(group, log, self.tables.clone(), self.progress(group)).await?,
        ))
    }

    /// Takes effect at the next `subscribe`: a read model here is only ever found empty at start.
    async fn rewind(&self, group: &Group) -> Result<()> {
        forget(&self.tables, group).await
    }

    async fn tail(&self, source: &'static str) -> Result<Box<dyn Tail>> {
        let log = self.logs[source].clone();
        Ok(Box::new(Following { after: log.last(), log }))
    }

    async fn head(&self, source: &'static str) -> Result<Arc<Head>> {
        Ok(self.logs[source].head())
    }

    async fn handled(&self, group: &Group) -> Result<Position> {
        Ok(self.progress(group).lock().handled.0)
    }

    async fn lag(&self, group: &Group) -> Result<Duration> {
        let waiting = self.logs[group.source].stored_after(self.handled(group).await?, 1).await?;
        Ok(waiting.first().map(Entry::age).unwrap_or_default())
    }

    async fn relay_state(&self) -> Result<RelayState> {
        let lag = match self.mirror {
            Some(_) => self.lag(&self.mirror_group()).await?,
            None => Duration::ZERO,
        };
        Ok(RelayState { lag: Some(lag), entries: 0 })
    }

    async fn recent(&self, limit: usize) -> Result<Vec<Arc<Envelope>>> {
        let log = &self.logs[self.service];
        let entries = log.stored_after(log.last().saturating_sub(limit as u64), limit).await?;
        Ok(entries.into_iter().flat_map(|entry| entry.events).rev().take(limit).collect())
    }
}
