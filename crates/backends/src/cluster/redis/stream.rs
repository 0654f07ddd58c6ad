use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use async_trait::async_trait;
use deuce_kernel::{Envelope, Topic};
use deuce_runtime::{
    Result,
    ports::{Head, LARGEST_DELIVERY, Position, Tail},
};
use redis::{
    Script, Value, cmd,
    streams::{StreamInfoGroupsReply, StreamPendingReply},
};

use super::{
    entries::{Entry, id_at, position},
    link::Link,
    relayed::Relayed,
};

pub(super) const READ_OPTIONS: (&str, usize, &str, usize) =
    ("COUNT", LARGEST_DELIVERY, "BLOCK", 500);

static TRIM: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("trim.lua")));

/// Follows the aggregate's name in that of a topic of changes. `publish.lua` knows it too.
const CHANGES: &str = ":changes";

pub(super) fn name_of(topic: Topic) -> String {
    [topic.aggregate, if topic.only_changes { CHANGES } else { "" }].concat()
}

/// One service's stream.
#[derive(Clone)]
pub struct Stream {
    pub(super) link: Link,
    pub(super) relayed: Relayed,
    prefix: String,
}

impl Stream {
    pub(super) fn new(link: Link, prefix: String) -> Self {
        Self { link, relayed: Relayed::default(), prefix }
    }

    pub(super) fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    pub(super) fn events(&self) -> String {
        self.key("events")
    }

    /// A stream of one entry, with the id of the topic's latest event.
    pub(super) fn bell(&self, topic: &str) -> String {
        self.key(&format!("events:{topic}"))
    }

    pub async fn head(&self) -> Result<Head> {
        let mut look = redis::pipe();
        look.exists(self.key("live")).hgetall(self.key("relay"));
        let (live, relay): (bool, HashMap<String, String>) = self.link.pipeline(&look).await?;
        let mut head = Head { complete: relay.contains_key("complete"), live, ..Head::default() };
        for (field, id) in &relay {
            let Some(topic) = field.strip_prefix("latest:") else { continue };
            match topic.strip_suffix(CHANGES) {
                Some(aggregate) => head.changed.insert(aggregate.into(), position(id)),
                None => head.latest.insert(topic.into(), position(id)),
            };
        }
        Ok(head)
    }

    pub async fn end(&self) -> Result<Position> {
        let last: Value =
            self.link.query(cmd("XREVRANGE").arg((self.events(), "+", "-", "COUNT", 1))).await?;
        Ok(Entry::all_listed(&last).last().map_or(0, Entry::position))
    }

    /// For each group, outsiders' too, the position up to which it has acknowledged everything.
    pub async fn handled_by_group(&self) -> Result<HashMap<String, Position>> {
        let groups =
            self.link.query_if_present(cmd("XINFO").arg("GROUPS").arg(self.events())).await?;
        let StreamInfoGroupsReply { groups } = groups.unwrap_or_default();
        let mut handled: HashMap<_, _> = groups
            .iter()
            .map(|group| (group.name.clone(), position(&group.last_delivered_id)))
            .collect();

        let busy: Vec<_> =
            groups.into_iter().filter(|group| group.pending > 0).map(|group| group.name).collect();
        if !busy.is_empty() {
            let mut summaries = redis::pipe();
            for name in &busy {
                summaries.xpending(self.events(), name);
            }
            let summaries: Vec<StreamPendingReply> = self.link.pipeline(&summaries).await?;
            for (name, summary) in busy.into_iter().zip(summaries) {
                if let StreamPendingReply::Data(pending) = summary {
                    handled.entry(name).and_modify(|handled| {
                        *handled = (position(&pending.start_id) - 1).min(*handled)
                    });
                }
            }
        }
        Ok(handled)
    }

    /// Drops old entries that every group has handled, down to about `kept` entries.
    pub async fn trim(&self, kept: usize) -> Result<()> {
        let length: usize = self.link.query(cmd("XLEN").arg(self.events())).await?;
        if length > kept {
            let groups = self.handled_by_group().await?;
            let oldest_needed = match groups.values().min() {
                Some(position) => id_at(position + 1),
                None => id_at(self.end().await?),
            };
            let mut trim = TRIM.prepare_invoke();
            trim.key(self.events()).arg((groups.len(), oldest_needed, length - kept));
            self.link.script::<()>(&trim).await?;
        }
        Ok(())
    }

    /// Makes the relay publish every stored event again, by taking away its position.
    pub async fn refill(&self) -> Result<()> {
        tracing::warn!("{} is to be refilled from the event store", self.events());
        self.link.query(cmd("HDEL").arg((self.key("relay"), "position", "complete"))).await
    }

    pub async fn delete(&self) -> Result<()> {
        let keys = ["events", "relay", "lease", "live", "alarm"].map(|name| self.key(name));
        let bells = self.head().await?.latest.into_keys().map(|aggregate| self.bell(&aggregate));
        let bells = Vec::from_iter(bells.flat_map(|bell| [bell.clone() + CHANGES, bell]));
        self.link.query(cmd("UNLINK").arg(&keys).arg(bells)).await
    }

    pub fn tail_after(&self, after: Position) -> impl Tail + use<> {
        StreamTail { blocking: self.link.separate(), stream: self.clone(), after }
    }
}

struct StreamTail {
    stream: Stream,
    blocking: Link,
    after: Position,
}

#[async_trait]
impl Tail for StreamTail {
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>> {
        let relayed = self.stream.relayed.after(self.after, LARGEST_DELIVERY).await;
        if let Some(relayed) = relayed {
            self.after = relayed.last().map_or(self.after, |(position, _)| *position);
            return Ok(relayed.into_iter().map(|(_, event)| event).collect());
        }
        let mut read = cmd("XREAD");
        read.arg(READ_OPTIONS).arg(("STREAMS", self.stream.events(), id_at(self.after)));
        let answer = self.blocking.query(&read).await?;
        let entries = Entry::all_read(&answer);
        self.after = entries.last().map_or(self.after, Entry::position);
        Ok(entries.iter().filter_map(Entry::event).collect())
    }
}
