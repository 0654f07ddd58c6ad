//! The end of a stream, as this process's relay has just published it. Readers in the same
//! process take their events from here, which spares each of them fetching and parsing a copy.

use std::{sync::Arc, time::Duration};

use deuce_kernel::Envelope;
use deuce_runtime::{Window, ports::Position};
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};

const EVENTS_IN_MEMORY: usize = 8_000;
/// After this long without an entry, another replica may have become the relay.
const EXPECT_MORE_FOR: Duration = Duration::from_millis(50);

pub type Published = (Position, Arc<Envelope>);

#[derive(Clone, Default)]
pub struct Relayed(watch::Sender<Option<Run>>);

/// Entries that follow each other in the stream, with no other between them.
struct Run {
    entries: Window<Position, Arc<Envelope>, EVENTS_IN_MEMORY>,
    grown_at: Instant,
}

impl Relayed {
    /// `previous` is the entry that ended the stream before these.
    pub fn add(&self, previous: Position, published: impl Iterator<Item = Published>) {
        self.0.send_modify(|run| {
            let unbroken = run.take().map(|run| run.entries).filter(|it| it.end() == previous);
            let mut entries = unbroken.unwrap_or_else(|| Window::starting_after(previous));
            published.for_each(|(position, event)| entries.push(position, event.weight(), event));
            *run = Some(Run { entries, grown_at: Instant::now() });
        });
    }

    /// The entries that follow one, after a moment's wait if need be. `None` if Redis must be asked.
    pub async fn after(&self, position: Position, limit: usize) -> Option<Vec<Published>> {
        let mut run = self.0.subscribe();
        let deadline = run.borrow().as_ref()?.grown_at + EXPECT_MORE_FOR;
        let grown = run.wait_for(|run| run.iter().any(|run| run.entries.end() > position));
        let run = timeout_at(deadline, grown).await.ok()?.ok()?;
        let entries = run.as_ref()?.entries.after(position)?.take(limit);
        Some(entries.map(|(position, event)| (position, event.clone())).collect())
    }
}
