//! One service's commits in the order of storing. Readers who keep up are served from memory.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Result, Window,
    ports::{Head, LARGEST_DELIVERY, Position, Tail},
};
use parking_lot::RwLock;
use tokio::sync::watch;
use uuid::Uuid;

use super::{database::Database, store::Tables};

const EVENTS_IN_MEMORY: usize = 24_000;
/// By then they have been read, unless a consumer is behind.
const IN_MEMORY_FOR: Duration = Duration::from_secs(1);
const SHORT_WAIT: Duration = Duration::from_millis(200);

pub struct Entry {
    pub position: Position,
    pub commit: Uuid,
    pub events: Vec<Arc<Envelope>>,
}

impl Entry {
    /// A commit's id says when it was made.
    pub fn age(&self) -> Duration {
        let made_at = self.commit.get_timestamp().map(SystemTime::from);
        made_at.and_then(|at| at.elapsed().ok()).unwrap_or_default()
    }
}

/// The events of consecutive commits, and the position and id of the last.
pub struct Stretch {
    pub events: Vec<Arc<Envelope>>,
    pub end: (Position, Uuid),
    /// It was cut off at a limit.
    pub is_full: bool,
}

impl Stretch {
    fn of<'a>(
        entries: impl ExactSizeIterator<Item = &'a Entry>,
        limit: usize,
        wants: impl Fn(&Envelope) -> bool,
    ) -> Option<Self> {
        let (mut events, mut end, is_full) = (vec![], None, entries.len() >= limit);
        for entry in entries.take(limit) {
            events.extend(entry.events.iter().filter(|event| wants(event)).cloned());
            end = Some((entry.position, entry.commit));
        }
        end.map(|end| Self { events, end, is_full })
    }
}

pub struct Log {
    pub events: Database,
    pub tables: Tables,
    recent: RwLock<Recent>,
    last: watch::Sender<Position>,
}

struct Recent {
    entries: Window<Position, Entry, EVENTS_IN_MEMORY>,
    head: Arc<Head>,
}

impl Log {
    pub fn new(events: Database, tables: Tables, last: Position) -> Self {
        let head = Arc::new(Head { complete: true, live: true, others: last, ..Head::default() });
        let recent = Recent { entries: Window::starting_after(last), head };
        Self { events, tables, recent: RwLock::new(recent), last: watch::Sender::new(last) }
    }

    pub fn head(&self) -> Arc<Head> {
        self.recent.read().head.clone()
    }

    pub fn last(&self) -> Position {
        *self.last.borrow()
    }

    pub fn publish(&self, entries: Vec<Entry>) {
        let Some(last) = entries.last().map(|entry| entry.position) else { return };
        let mut recent = self.recent.write();
        let Recent { entries: kept, head } = &mut *recent;
        kept.forget_while(is_old);
        for entry in entries {
            if let Some(event) = entry.events.last() {
                Arc::make_mut(head).advance(event, entry.position);
            }
            let weight = entry.events.iter().map(|event| event.weight()).sum();
            kept.push(entry.position, usize::max(weight, 1), entry);
        }
        drop(recent);
        self.last.send_replace(last);
    }

    /// The next commits, or none after a short wait.
    pub async fn after(
        &self,
        position: Position,
        limit: usize,
        wants: impl Fn(&Envelope) -> bool,
    ) -> Result<Option<Stretch>> {
        let mut last = self.last.subscribe();
        if tokio::time::timeout(SHORT_WAIT, last.wait_for(|last| *last > position)).await.is_err() {
            self.recent.write().entries.forget_while(is_old);
            return Ok(None);
        }
        if let Some(entries) = self.recent.read().entries.after(position) {
            return Ok(Stretch::of(entries.map(|(_, entry)| entry), limit, wants));
        }
        let stored = self.stored_after(position, LARGEST_DELIVERY).await?;
        Ok(Stretch::of(stored.iter(), LARGEST_DELIVERY, wants))
    }

    pub async fn stored_after(&self, position: Position, limit: usize) -> Result<Vec<Entry>> {
        let tables = self.tables.clone();
        let commits = self.events.read(move |connection| {
            let clauses = "WHERE position > ? ORDER BY position LIMIT ?";
            tables.commits(connection, clauses, [position as i64, limit as i64])
        });
        let entries = commits.await?.into_iter();
        Ok(entries
            .map(|(position, commit)| Entry { position, commit: commit.id, events: commit.events })
            .collect())
    }
}

fn is_old(entry: &Entry) -> bool {
    entry.age() > IN_MEMORY_FOR
}

fn advance(after: &mut Position, stretch: Option<Stretch>) -> Vec<Arc<Envelope>> {
    let Some(Stretch { events, end, .. }) = stretch else { return vec![] };
    *after = end.0;
    events
}

/// Follows what this process writes.
pub struct Following {
    pub log: Arc<Log>,
    pub after: Position,
}

#[async_trait]
impl Tail for Following {
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>> {
        let stretch = self.log.after(self.after, LARGEST_DELIVERY, |_| true).await?;
        Ok(advance(&mut self.after, stretch))
    }
}

/// Follows what another process writes.
pub struct Polling {
    pub log: Arc<Log>,
    pub after: Position,
}

#[async_trait]
impl Tail for Polling {
    async fn next(&mut self) -> Result<Vec<Arc<Envelope>>> {
        let entries = self.log.stored_after(self.after, LARGEST_DELIVERY).await?;
        if entries.is_empty() {
            tokio::time::sleep(SHORT_WAIT).await;
        }
        Ok(advance(&mut self.after, Stretch::of(entries.iter(), LARGEST_DELIVERY, |_| true)))
    }
}
