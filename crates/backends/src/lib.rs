//! The runtime's ports, twice: on SQLite in one process, and on MongoDB, Redis and PostgreSQL.

mod cluster;
mod embedded;
mod sql;

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
pub use cluster::{Cluster, ClusterUrls, Streams};
use deuce_runtime::{
    Error, Result,
    ports::{EventStore, Group, Ports, Position, Tail},
};
pub use embedded::Embedded;

/// The layout of commits and records in an event store.
const STORE_FORMAT: i64 = 1;

/// Services' event stores as they all were at one moment, for reading only.
pub type Snapshot = BTreeMap<&'static str, Arc<dyn EventStore>>;

#[async_trait]
pub trait Backend: Send + Sync {
    /// Everything that a service needs to run.
    async fn ports(&self, service: &'static str) -> Result<Ports>;

    /// Only a service's event store, for a tool that works beside the running service.
    fn store(&self, service: &'static str) -> Arc<dyn EventStore>;

    /// A service's events from the oldest that the bus still has, whichever process wrote them.
    fn follow(&self, service: &'static str) -> Box<dyn Tail>;

    /// Refuses stores in a newer format, and writes nothing.
    async fn check_format(&self, services: &[&'static str]) -> Result<()>;

    /// It holds every write that was acknowledged before, and no effect without its cause.
    async fn snapshot(&self, services: &[&'static str]) -> Result<Snapshot>;

    /// A position past everything that a service has stored, unless its relay is behind.
    async fn published(&self, service: &'static str) -> Result<Option<Position>>;

    /// How far one of a service's groups has got, whichever process runs it.
    async fn handled(&self, service: &'static str, group: &Group) -> Result<Position>;

    /// Good enough for a progress bar.
    async fn estimate_commits(&self, service: &'static str) -> Result<u64>;

    /// The names of those that a service's read model has had.
    async fn applied_migrations(&self, service: &'static str) -> Result<Vec<String>>;

    /// Deletes what is derived from a service's event store. The service must not be running.
    async fn discard_copies(&self, service: &'static str) -> Result<()>;
}

fn check_store_format(store: &str, found: i64) -> Result<()> {
    if found > STORE_FORMAT {
        return Err(Error::internal(format!(
            "{store} is in format {found}, from a newer Deuce; this one reads up to {STORE_FORMAT}"
        )));
    }
    Ok(())
}

/// How an event's JSON says that it belongs to this saga. None of its signs is special in a pattern.
fn mark_of(saga: uuid::Uuid) -> String {
    format!(r#""correlationid":"{saga}""#)
}

/// Sorts after every ASCII key that starts with `prefix`.
fn end_of(prefix: &str) -> String {
    format!("{prefix}\u{7f}")
}
