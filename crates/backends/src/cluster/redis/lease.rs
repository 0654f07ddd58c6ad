//! The right to publish to a stream, which one replica holds at a time.

use std::sync::{Arc, LazyLock};

use deuce_kernel::Envelope;
use deuce_runtime::Result;
use redis::Script;
use uuid::Uuid;

use super::{
    Stream,
    entries::{self, fields},
};

const LEASE_MILLIS: u32 = 3000;
/// Shorter than a writer waits for publication, so that readers notice when one gave up.
const LIVE_MILLIS: u32 = 1500;
const SCANNING: &str = "scanning";

static ACQUIRE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("acquire.lua")));
static PUBLISH: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("publish.lua")));

pub enum Progress<'a> {
    Scanning,
    Tailing { token: &'a str, drained: bool },
}

pub struct Lease {
    stream: Stream,
    holder: String,
    /// As this holder last saw it in Redis.
    position: String,
}

impl Lease {
    pub fn new(stream: Stream) -> Self {
        Self { stream, holder: Uuid::new_v4().to_string(), position: String::new() }
    }

    pub async fn acquire(&mut self) -> Result<bool> {
        let position = self.hold_for(LEASE_MILLIS).await?;
        self.position = position.clone().unwrap_or_default();
        Ok(position.is_some())
    }

    /// Lets another replica take over at once.
    pub async fn release(&self) -> Result<()> {
        self.hold_for(1).await.map(drop)
    }

    /// Where the change stream is to resume, if that is known.
    pub fn token(&self) -> Option<&str> {
        Some(&*self.position).filter(|position| !["", SCANNING].contains(position))
    }

    /// False, with nothing published, if the lease or the position is no longer this holder's.
    pub async fn publish(
        &mut self,
        events: &[Arc<Envelope>],
        progress: Progress<'_>,
    ) -> Result<bool> {
        let (position, live_millis) = match progress {
            Progress::Scanning => (SCANNING, 0),
            Progress::Tailing { token, drained } => (token, if drained { LIVE_MILLIS } else { 0 }),
        };
        let mut publish = PUBLISH.prepare_invoke();
        publish.key(&["lease", "relay", "events", "live"].map(|name| self.stream.key(name)));
        publish.arg((&self.holder, LEASE_MILLIS, &self.position, position, live_millis));
        for event in events {
            publish.arg(&fields(event).map(|(_, value)| value)).arg(event.is_change());
        }
        let ids: Option<String> = self.stream.link.script(&publish).await?;
        position.clone_into(&mut self.position);
        let mut positions = ids.iter().flat_map(|ids| ids.split(' ')).map(entries::position);
        if let Some(previous) = positions.next().filter(|_| !events.is_empty()) {
            self.stream.relayed.add(previous, positions.zip(events.iter().cloned()));
        }
        Ok(ids.is_some())
    }

    async fn hold_for(&self, millis: u32) -> Result<Option<String>> {
        let mut acquire = ACQUIRE.prepare_invoke();
        acquire
            .key(&["lease", "relay"].map(|name| self.stream.key(name)))
            .arg((&self.holder, millis));
        self.stream.link.script(&acquire).await
    }
}
