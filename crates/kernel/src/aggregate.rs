use std::fmt::Display;

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Event, Refusal};

/// The events that a command causes (none, if there is nothing to do), or why it is refused.
pub type Decision<E> = Result<Vec<E>, Refusal>;

/// A unit of consistency: the state folded from one stream of events.
///
/// `Default` is the state before the first event.
pub trait Aggregate:
    Default + Clone + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Its text is the `subject` of the events.
    type Id: Display + Sync;
    type Command: Send + Sync + 'static;
    type Event: Event;

    /// `Some` for a stream that grows without bound, which is then loaded from snapshots.
    /// Raise the number when the state's fields change, so that older snapshots are ignored.
    const SNAPSHOT_FORMAT: Option<u32> = None;

    /// May run more than once for one command, when another writer got in first.
    fn decide(&self, command: &Self::Command, now: Timestamp) -> Decision<Self::Event>;

    fn evolve(&mut self, event: &Self::Event);
}
