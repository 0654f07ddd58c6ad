//! The vocabulary of an event-sourced service. Nothing here does I/O or reads a clock.

mod aggregate;
mod envelope;
mod event;
mod refusal;
pub mod scenario;

pub use aggregate::{Aggregate, Decision};
pub use envelope::{Cause, Envelope, TraceParent};
pub use event::{DecodeError, Event, EventType, Topic, decode_payload};
pub use refusal::{Refusal, RefusalKind, ensure};

#[doc(hidden)]
pub mod macro_support {
    pub use serde_json;
    pub use utoipa;
}
