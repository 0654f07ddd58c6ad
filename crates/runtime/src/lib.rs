//! What every service runs on.
//!
//! A service describes itself in a [`Blueprint`]: its reactions, projections and routes. Given
//! the [`ports`] of a backend, that becomes a running [`Service`].

mod backoff;
mod batcher;
mod blueprint;
mod clock;
mod commands;
mod consumers;
mod deadlines;
mod digest;
mod error;
mod feed;
pub mod http;
mod journal;
mod lifecycle;
pub mod maintenance;
pub mod observe;
pub mod ports;
mod reads;
mod recent;
mod records;
mod scrub;
mod service;
mod window;

pub use backoff::outlast_outages;
pub use batcher::Batcher;
pub use blueprint::Blueprint;
pub use clock::Clock;
pub use commands::{Context, Outcome, Versioned};
pub use consumers::{DeadLetter, DeadLetters, Reaction};
pub use digest::{digest, random_secret};
pub use error::{Error, Result, as_answer};
pub use lifecycle::{Check, Health, Status};
pub use reads::{Cache, Order, Reads, Row, Select};
pub use records::Records;
pub use scrub::Personal;
pub use service::Service;
pub use window::Window;
