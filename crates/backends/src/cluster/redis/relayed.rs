//! The end of a stream, as this process's relay has just published it. Readers in the same
//! process take their events from here, which spares each of them fetching and parsing a copy.

use std::{sync::Arc, time::Duration};

use deuce_kernel::Envelope;
use deuce_runtime::{Window, ports::Position};
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};

const EVENTS_IN_MEMORY: usize = 6_000;
/// After this long without an entry, another replica may have become the relay.
const EXPECT_MORE_FOR: Duration = Duration::from_millis(50);

pub type Published = (Position, Arc<Envelope>);

#[derive(Clone, Default)]
pub struct Relayed(watch::Sender<Run>);

/// Entries that follow each other in the stream, with no other between them.
#[derive(Default)]
struct Run {
    /// The entry before the first.
    after: Position,
    entries: Window<Published, EVENTS_IN_MEMORY>,
    grown_at: Option<Instant>,
}

impl Run {
    fn end(&self) -> Position {
        self.entries.back().map_or(self.after, |(position, _)| *position)
    }
}

impl Relayed {
    /// `previous` is the entry that ended the stream before these.
    pub fn add(&self, previous: Position, entries: impl Iterator<Item = Published>) {
        self.0.send_modify(|run| {
            if run.end() != previous {
                *run = Run { after: previous, ..Run::default() };
            }
            for entry in entries {
                run.entries.push(entry.1.weight(), entry, |(old, _)| run.after = old);
            }
            run.grown_at = Some(Instant::now());
        });
    }

    /// The entries that follow one, after a moment's wait if need be. None if Redis must be asked.
    pub async fn after(&self, position: Position, limit: usize) -> Vec<Published> {
        let mut run = self.0.subscribe();
        let Some(grown_at) = run.borrow().grown_at else { return vec![] };
        let grown = run.wait_for(|run| run.end() > position);
        match timeout_at(grown_at + EXPECT_MORE_FOR, grown).await {
            Ok(Ok(run)) if run.after <= position => {
                let first = run.entries.partition_point(|(each, _)| *each <= position);
                run.entries.range(first..).take(limit).cloned().collect()
            }
            _ => vec![],
        }
    }
}
