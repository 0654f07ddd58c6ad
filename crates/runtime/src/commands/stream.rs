use std::sync::Arc;

use deuce_kernel::{Aggregate, Event};
use serde::{Deserialize, Serialize};

use super::Versioned;
use crate::{
    Result, Service,
    ports::{Commit, StreamPosition},
};

const EVENTS_BETWEEN_SNAPSHOTS: u64 = 200;

pub fn stream_name<A: Aggregate>(subject: &str) -> String {
    [A::Event::TOPIC.aggregate, "/", subject].concat()
}

/// What has been read of one aggregate's stream.
#[derive(Clone, Default)]
pub struct Stream<A> {
    pub head: Versioned<A>,
    pub sequence: u64,
    /// The keys of its receipts. Empty if it has snapshots: the store finds those.
    pub handled: Vec<String>,
    /// A stream that was read and found empty has no snapshot to look for.
    was_read: bool,
}

#[derive(Serialize, Deserialize)]
struct Snapshot<A> {
    sequence: u64,
    version: u64,
    state: Arc<A>,
}

impl<A: Aggregate> Stream<A> {
    /// Reads what has been written since, and says whether there was anything.
    pub async fn catch_up(&mut self, service: &Service, name: &str) -> Result<bool> {
        let before = self.sequence;
        if before == 0
            && !self.was_read
            && let Some(key) = Self::snapshot_key(name)
            && let Some(bytes) = service.records().get_bytes(key).await?
            // A snapshot is only a shortcut, so one that does not fit is passed over.
            && let Ok(Snapshot { sequence, version, state }) = serde_json::from_slice(&bytes)
        {
            (self.head, self.sequence) = (Versioned { state, version }, sequence);
        }
        let position = StreamPosition { stream: name.to_owned(), sequence: self.sequence };
        for commit in &service.journal().load.call(position).await? {
            self.head.apply(commit, u64::MAX)?;
            self.note(commit);
        }
        self.was_read = true;
        Ok(self.sequence > before)
    }

    /// Moves past a commit whose events are already in `head`.
    pub fn note(&mut self, commit: &Commit) {
        self.sequence = commit.sequence;
        if A::SNAPSHOT_FORMAT.is_none() {
            self.handled.extend(commit.receipts.iter().map(|receipt| receipt.key.clone()));
        }
    }

    /// Saves a snapshot in the background if one has come due since `earlier_version`.
    pub fn snapshot_if_due(&self, service: &Service, name: &str, earlier_version: u64) {
        let Versioned { state, version } = &self.head;
        let due = version / EVENTS_BETWEEN_SNAPSHOTS > earlier_version / EVENTS_BETWEEN_SNAPSHOTS;
        let Some(key) = due.then(|| Self::snapshot_key(name)).flatten() else { return };
        let snapshot =
            Snapshot { sequence: self.sequence, version: *version, state: state.clone() };
        let service = service.clone();
        tokio::spawn(async move {
            if let Err(error) = service.records().put(key, &snapshot).await {
                tracing::warn!(%error, "cannot save a snapshot");
            }
        });
    }

    fn snapshot_key(name: &str) -> Option<String> {
        A::SNAPSHOT_FORMAT.map(|format| format!("snapshot/{name}/{format}"))
    }
}

impl<A: Aggregate> Versioned<A> {
    pub(crate) fn evolve(&mut self, event: &A::Event) {
        Arc::make_mut(&mut self.state).evolve(event);
        self.version += 1;
    }

    pub(super) fn apply(&mut self, commit: &Commit, up_to_version: u64) -> Result<()> {
        for envelope in commit.events.iter().filter(|event| event.version <= up_to_version) {
            self.evolve(&A::Event::decode(envelope)?);
        }
        Ok(())
    }
}
