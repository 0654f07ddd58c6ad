//! One replica's membership of a consumer group.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use async_trait::async_trait;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Result,
    ports::{Delivery, Group, LARGEST_DELIVERY, Position, Subscription},
};
use futures::FutureExt;
use redis::{Script, ToRedisArgs, Value, cmd};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    Stream,
    entries::{Entry, id_at, position},
    link::Link,
    stream::{READ_OPTIONS, name_of},
};

/// An entry that has been pending this long is taken to belong to a dead replica.
const ABANDONED_MILLIS: u32 = 3000;
const CLAIM_PAUSE: Duration = Duration::from_millis(500);
const DOZE_MILLIS: u32 = 250;
/// Fewer entries are quicker read.
const FEWEST_TAKEN: usize = 4;
/// After this many single entries, a read waits in Redis, which brings the next one soonest.
const TRICKLE: usize = 8;
/// Lua passes fewer than 8,000 arguments to a command.
const MOST_TAKEN: usize = 6_000;

static JOIN: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("join.lua")));
static SKIP: LazyLock<Script> = LazyLock::new(|| about_groups(include_str!("skip.lua")));
static TAKE: LazyLock<Script> = LazyLock::new(|| about_groups(include_str!("take.lua")));

fn about_groups(script: &str) -> Script {
    Script::new(&[include_str!("groups.lua"), script].concat())
}

pub struct GroupReader {
    stream: Stream,
    group: Group,
    consumer: String,
    blocking: Link,
    claim_from: String,
    claim_at: Instant,
    /// How far the group has got, unless another replica has read since.
    reached: Option<Position>,
    /// What the stream brings is of no concern to the group.
    is_dozing: bool,
    /// How many reads in a row have brought one entry.
    single_reads: usize,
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
            reached: None,
            is_dozing: false,
            single_reads: 0,
        };
        reader.create_group().await.map(|()| reader)
    }

    async fn create_group(&self) -> Result<()> {
        let mut join = JOIN.prepare_invoke();
        join.key(self.stream.events()).key(self.stream.key("relay")).arg(&self.group.name);
        self.stream.link.script(&join).await
    }

    async fn claim_abandoned(&mut self) -> Result<Option<Delivery>> {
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
            return self.create_group().await.map(|()| None);
        };
        if !trimmed.is_empty() {
            self.stream.refill().await?;
        }
        let is_full = next != id_at(0);
        if !is_full {
            self.claim_at = Instant::now() + CLAIM_PAUSE;
        }
        self.claim_from = next;
        Ok(self.deliver_entries(&Entry::all_listed(&entries), is_full))
    }

    /// Waits for an entry that the group wants, and passes over the others unread.
    async fn doze(&mut self, reached: Position) -> Result<()> {
        let topics = Vec::from_iter(self.group.topics.iter().copied().map(name_of));
        let bells = topics.iter().map(|topic| self.stream.bell(topic));
        let mut listen = cmd("XREAD");
        listen.arg(("BLOCK", DOZE_MILLIS, "STREAMS")).arg(Vec::from_iter(bells));
        listen.arg(vec![id_at(reached); topics.len()]);
        self.is_dozing = false;
        if self.blocking.query::<Value>(&listen).await? == Value::Nil {
            let mut skip = SKIP.prepare_invoke();
            skip.key(self.stream.events()).key(self.stream.key("relay"));
            skip.arg(&self.group.name).arg(topics);
            if let Some(end) = self.blocking.script::<Option<String>>(&skip).await? {
                (self.reached, self.is_dozing) = (Some(position(&end)), true);
            }
        }
        Ok(())
    }

    /// Takes the next entries without reading them, if this process has just published them.
    /// Otherwise it forgets how far the group has got, which the next read finds out.
    async fn take_relayed(&mut self) -> Result<Option<Delivery>> {
        let Some(reached) = self.reached.take().filter(|_| self.single_reads < TRICKLE) else {
            return Ok(None);
        };
        let limit = self.group.batch.min(MOST_TAKEN);
        let mut entries = self.stream.relayed.after(reached, limit).await.unwrap_or_default();
        let count = entries.len();
        let Some(&(last, _)) = entries.last().filter(|_| count >= FEWEST_TAKEN) else {
            return Ok(None);
        };
        entries.retain(|(_, event)| self.group.wants(event));
        let (ids, events): (Vec<_>, _) =
            entries.into_iter().map(|(position, event)| (id_at(position), event)).unzip();

        let mut take = TAKE.prepare_invoke();
        take.key(self.stream.events()).arg((&self.group.name, &self.consumer));
        take.arg((id_at(reached), id_at(last), count)).arg(&ids);
        if !self.blocking.script(&take).await? {
            return Ok(None);
        }
        (self.reached, self.single_reads) = (Some(last), 0);
        Ok(Some(self.deliver(&ids, events, count == limit)))
    }

    async fn read_new(&mut self) -> Result<Option<Delivery>> {
        let mut read = cmd("XREADGROUP");
        read.arg(("GROUP", &self.group.name, &self.consumer)).arg(READ_OPTIONS);
        read.arg(("STREAMS", self.stream.events(), ">"));
        let Some(answer) = self.blocking.query_if_present(&read).await? else {
            // Redis has lost the group.
            return self.create_group().await.map(|()| None);
        };
        let entries = Entry::all_read(&answer);
        self.reached = entries.last().map(Entry::position);
        self.single_reads = if entries.len() == 1 { self.single_reads + 1 } else { 0 };
        Ok(self.deliver_entries(&entries, entries.len() == LARGEST_DELIVERY))
    }

    fn deliver_entries(&self, entries: &[Entry], is_full: bool) -> Option<Delivery> {
        let worth_parsing = entries.iter().filter(|it| self.group.follows(it.field("aggregate")));
        let events = worth_parsing.filter_map(Entry::event).filter(|it| self.group.wants(it));
        let ids = Vec::from_iter(entries.iter().map(|entry| entry.id));
        (!ids.is_empty()).then(|| self.deliver(&ids, events.collect(), is_full))
    }

    fn deliver(
        &self,
        ids: &[impl ToRedisArgs],
        events: Vec<Arc<Envelope>>,
        is_full: bool,
    ) -> Delivery {
        let mut acknowledge = cmd("XACK");
        acknowledge.arg((self.stream.events(), &self.group.name)).arg(ids);
        let link = (!ids.is_empty()).then(|| self.stream.link.clone());
        let acknowledge = async move {
            let Some(link) = link else { return Ok(()) };
            link.query(&acknowledge).await
        };
        Delivery { events, is_full, acknowledge: acknowledge.boxed() }
    }
}

#[async_trait]
impl Subscription for GroupReader {
    async fn next(&mut self) -> Result<Option<Delivery>> {
        if self.claim_at <= Instant::now() {
            return self.claim_abandoned().await;
        }
        if let Some(reached) = self.reached.filter(|_| self.is_dozing) {
            return self.doze(reached).await.map(|()| None);
        }
        let delivery = match self.take_relayed().await? {
            None => self.read_new().await?,
            taken => taken,
        };
        let is_picky = !self.group.topics.is_empty();
        self.is_dozing = is_picky && delivery.as_ref().is_some_and(|it| it.events.is_empty());
        Ok(delivery)
    }
}
