//! One replica's membership of a consumer group.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use deuce_runtime::{
    Result,
    ports::{Delivery, Group, Subscription},
};
use futures::FutureExt;
use redis::{Script, Value, cmd};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    Stream,
    entries::{Entries, id_at},
    link::Link,
    stream::{READ_OPTIONS, name_of},
};

/// An entry that has been pending this long is taken to belong to a dead replica.
const ABANDONED_MILLIS: u32 = 3000;
const CLAIM_PAUSE: Duration = Duration::from_millis(500);
const DOZE_MILLIS: u32 = 250;

static JOIN: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("join.lua")));
static SKIP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("skip.lua")));

pub struct GroupReader {
    stream: Stream,
    group: Group,
    consumer: String,
    blocking: Link,
    claim_from: String,
    claim_at: Instant,
    /// Set while what the stream brings is of no concern to the group: the last id of that.
    dozing_after: Option<String>,
}

impl GroupReader {
    pub async fn join(stream: Stream, group: &Group) -> Result<Self> {
        let reader = Self {
            blocking: stream.link.separate(),
            stream,
            group: group.clone(),
            consumer: Uuid::new_v4().to_string(),
            claim_from: id_at(0),
            claim_at: Instant::now(),
            dozing_after: None,
        };
        reader.create_group().await.map(|()| reader)
    }

    async fn create_group(&self) -> Result<()> {
        let mut join = JOIN.prepare_invoke();
        join.key(self.stream.events()).key(self.stream.key("relay")).arg(&self.group.name);
        self.stream.link.script(&join).await
    }

    async fn claim_abandoned(&mut self) -> Result<Option<Entries>> {
        let mut claim = cmd("XAUTOCLAIM");
        claim.arg((
            self.stream.events(),
            &self.group.name,
            &self.consumer,
            ABANDONED_MILLIS,
            &self.claim_from,
        ));
        let answer = self.blocking.query_if_present(claim.arg(("COUNT", 1000))).await?;
        let Some((next, entries, trimmed)): Option<(String, Value, Vec<String>)> = answer else {
            return Ok(None);
        };
        if !trimmed.is_empty() {
            self.stream.refill().await?;
        }
        if next == id_at(0) {
            self.claim_at = Instant::now() + CLAIM_PAUSE;
        }
        self.claim_from = next;
        Ok(Some(self.wanted(Entries::listed(&entries, |aggregate| self.may_want(aggregate)))))
    }

    /// Waits for an entry that the group wants, and passes over the others unread.
    /// `None` if there is something to read, and otherwise the id that the group has got to.
    async fn doze(&self, after: &str) -> Result<Option<String>> {
        let topics = Vec::from_iter(self.group.topics.iter().copied().map(name_of));
        let bells = topics.iter().map(|topic| self.stream.bell(topic));
        let mut listen = cmd("XREAD");
        listen.arg(("BLOCK", DOZE_MILLIS, "STREAMS")).arg(Vec::from_iter(bells));
        listen.arg(vec![after; topics.len()]);
        if self.blocking.query::<Value>(&listen).await? != Value::Nil {
            return Ok(None);
        }
        let mut skip = SKIP.prepare_invoke();
        skip.key(self.stream.events()).key(self.stream.key("relay"));
        self.blocking.script(skip.arg(&self.group.name).arg(topics)).await
    }

    async fn read_new(&self) -> Result<Option<Entries>> {
        let mut read = cmd("XREADGROUP");
        read.arg(("GROUP", &self.group.name, &self.consumer)).arg(READ_OPTIONS);
        let answer = self
            .blocking
            .query_if_present(read.arg(("STREAMS", self.stream.events(), ">")))
            .await?;
        let entries = answer.map(|it| Entries::read(&it, |aggregate| self.may_want(aggregate)));
        Ok(entries.map(|entries| self.wanted(entries)))
    }

    /// Spares parsing most of the events that are not [`wanted`](Self::wanted).
    fn may_want(&self, aggregate: &str) -> bool {
        let topics = &self.group.topics;
        topics.is_empty() || topics.iter().any(|topic| topic.aggregate == aggregate)
    }

    fn wanted(&self, mut entries: Entries) -> Entries {
        entries.events.retain(|event| self.group.wants(event));
        entries
    }
}

#[async_trait]
impl Subscription for GroupReader {
    async fn next(&mut self) -> Result<Option<Delivery>> {
        let entries = if self.claim_at <= Instant::now() {
            self.claim_abandoned().await?
        } else if let Some(after) = self.dozing_after.take() {
            self.dozing_after = self.doze(&after).await?;
            return Ok(None);
        } else {
            let entries = self.read_new().await?;
            let is_picky = !self.group.topics.is_empty();
            let unwanted = entries.as_ref().filter(|entries| is_picky && entries.events.is_empty());
            self.dozing_after = unwanted.and_then(|entries| entries.ids.last().cloned());
            entries
        };
        let Some(Entries { ids, events }) = entries else {
            // Redis has lost the group.
            return self.create_group().await.map(|()| None);
        };
        if ids.is_empty() {
            return Ok(None);
        }
        let (link, mut acknowledge) = (self.stream.link.clone(), cmd("XACK"));
        acknowledge.arg((self.stream.events(), &self.group.name)).arg(ids);
        Ok(Some(Delivery {
            events,
            acknowledge: async move { link.query(&acknowledge).await }.boxed(),
        }))
    }
}
