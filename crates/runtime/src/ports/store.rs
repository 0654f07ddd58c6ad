use std::sync::Arc;

use async_trait::async_trait;
use deuce_kernel::{Envelope, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Dependency;
use crate::Result;

/// One service's source of truth: commits that never change, and records that can be erased.
#[async_trait]
pub trait EventStore: Dependency {
    /// Creates what is missing, and refuses a store in a newer format.
    async fn prepare(&self) -> Result<()>;

    /// Stores commits of different streams durably. For each: whether its place was free.
    async fn append(&self, commits: &[Commit]) -> Result<Vec<bool>>;

    /// The commits after each position, in order within a stream.
    async fn load(&self, after: &[StreamPosition]) -> Result<Vec<Commit>>;

    /// The commits that have one of these among their `keys`.
    async fn find(&self, keys: &[String]) -> Result<Vec<Commit>>;

    /// Pages through every commit, one whole stream after another.
    async fn scan(&self, after: Option<&StreamPosition>, limit: usize) -> Result<Vec<Commit>>;

    /// Up to `limit` commits with an event of this saga. It reads through the whole store.
    async fn search(&self, saga: Uuid, limit: usize) -> Result<Vec<Commit>>;

    async fn get_records(&self, keys: &[String]) -> Result<Vec<Record>>;

    /// Pages through the records whose keys start with `prefix` and sort after `after`.
    async fn list_records(&self, prefix: &str, after: &str, limit: usize) -> Result<Vec<Record>>;

    async fn put_records(&self, records: &[Record]) -> Result<()>;

    /// Stores each record whose key is free, and leaves the others. For each: whether its key was
    /// free, which is also false for one that an earlier attempt stored.
    async fn insert_records(&self, records: &[Record]) -> Result<Vec<bool>>;

    async fn delete_records(&self, keys: &[String]) -> Result<()>;

    async fn delete_expired_records(&self, now: Timestamp) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamPosition {
    pub stream: String,
    pub sequence: u64,
}

/// One atomic write to one stream. That no two share a place is the optimistic version check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: Uuid,
    /// `aggregate/subject`
    pub stream: String,
    /// Counts the stream's commits, from 1.
    pub sequence: u64,
    pub events: Vec<Arc<Envelope>>,
    pub receipts: Vec<Receipt>,
    /// The receipts' keys that [`EventStore::find`] must find.
    pub keys: Vec<String>,
}

impl Commit {
    pub fn position(&self) -> StreamPosition {
        StreamPosition { stream: self.stream.clone(), sequence: self.sequence }
    }
}

/// Proof that a message or an idempotent request was handled, stored with its effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub key: String,
    /// Of a request: a digest of what was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The aggregate's version before and after.
    pub versions: (u64, u64),
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub key: String,
    pub value: Vec<u8>,
    pub expires_at: Option<Timestamp>,
}
