use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Batcher, Result,
    ports::{Bus, Dependency, Group, Head, Position, RelayState, Subscription, Tail},
};
use futures::future::try_join_all;
use tokio_util::sync::CancellationToken;

use super::{
    mongodb::MongoStore,
    redis::{Alarm, GroupReader, NAME, Stream, Streams},
    relay,
};

pub struct RedisBus {
    service: &'static str,
    streams: Streams,
    store: MongoStore,
    alarm: Alarm,
    /// Every request asks these two, and all who ask at the same time share one look.
    heads: Batcher<&'static str, Arc<Head>>,
    groups: Batcher<&'static str, Arc<HashMap<String, Position>>>,
}

impl RedisBus {
    pub fn new(service: &'static str, streams: Streams, store: MongoStore) -> Self {
        let heads = once_per_source(&streams, |stream| async move { stream.head().await });
        let groups =
            once_per_source(&streams, |stream| async move { stream.handled_by_group().await });
        let alarm = Alarm::new(streams.of(service));
        Self { service, streams, store, alarm, heads, groups }
    }
}

fn once_per_source<T: Send + Sync + 'static, F>(
    streams: &Streams,
    ask: fn(Stream) -> F,
) -> Batcher<&'static str, Arc<T>>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let streams = streams.clone();
    Batcher::new(move |sources: Vec<&'static str>| {
        let mut distinct = sources.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let answers =
            try_join_all(distinct.iter().map(|source| ask(streams.of(source))).collect::<Vec<_>>());
        async move {
            let answers: HashMap<_, _> =
                distinct.into_iter().zip(answers.await?.into_iter().map(Arc::new)).collect();
            Ok(sources.iter().map(|source| answers[source].clone()).collect())
        }
    })
}

#[async_trait]
impl Dependency for RedisBus {
    fn name(&self) -> &'static str {
        NAME
    }

    async fn ping(&self) -> Result<()> {
        self.head(self.service).await.map(drop)
    }
}

#[async_trait]
impl Bus for RedisBus {
    async fn relay(&self, stop: CancellationToken) {
        relay::run(&self.store, &self.streams.of(self.service), stop).await;
    }

    fn expect_commits(&self) {
        self.alarm.ring();
    }

    async fn subscribe(&self, group: &Group) -> Result<Box<dyn Subscription>> {
        Ok(Box::new(GroupReader::join(self.streams.of(group.source), group).await?))
    }

    /// A stream keeps only recent entries, so its relay is asked to publish everything again.
    /// A group that does not exist yet sees to that when it is created.
    async fn rewind(&self, group: &Group) -> Result<()> {
        let stream = self.streams.of(group.source);
        if stream.handled_by_group().await?.contains_key(&group.name) {
            stream.refill().await?;
        }
        Ok(())
    }

    async fn tail(&self, source: &'static str) -> Result<Box<dyn Tail>> {
        let stream = self.streams.of(source);
        Ok(Box::new(stream.tail_after(stream.end().await?)))
    }

    async fn head(&self, source: &'static str) -> Result<Arc<Head>> {
        self.heads.call(source).await
    }

    async fn handled(&self, group: &Group) -> Result<Position> {
        Ok(self.groups.call(group.source).await?.get(&group.name).copied().unwrap_or(0))
    }

    async fn lag(&self, group: &Group) -> Result<Duration> {
        self.streams.of(group.source).age_after(self.handled(group).await?).await
    }

    async fn relay_state(&self) -> Result<RelayState> {
        self.streams.of(self.service).relay_state().await
    }

    async fn recent(&self, limit: usize) -> Result<Vec<Arc<Envelope>>> {
        self.streams.of(self.service).recent(limit).await
    }
}
