//! Commits and records as MongoDB holds them.

use deuce_runtime::{
    Error, Result,
    ports::{Commit, Record},
};
use jiff::Timestamp;
use mongodb::bson::{Binary, DateTime, spec::BinarySubtype};
use serde::{Deserialize, Serialize};

/// A commit's place is its `_id`, so the one index that every collection has makes the version
/// check, and keeps a stream together if the collection is sharded.
pub fn place(stream: &str, sequence: u64) -> String {
    format!("{stream}#{sequence:012}")
}

pub fn damaged(place: &str) -> Error {
    Error::internal(format!("the commit {place} is damaged"))
}

#[derive(Serialize, Deserialize)]
pub struct CommitDocument {
    #[serde(rename = "_id")]
    pub place: String,
    pub commit: String,
    /// JSON text, as it is published. The server handles one string far faster than a tree.
    events: String,
    receipts: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    keys: Vec<String>,
}

impl CommitDocument {
    pub fn new(commit: &Commit) -> Result<Self> {
        Ok(Self {
            place: place(&commit.stream, commit.sequence),
            commit: commit.id.to_string(),
            events: serde_json::to_string(&commit.events)?,
            receipts: serde_json::to_string(&commit.receipts)?,
            keys: commit.keys.clone(),
        })
    }

    pub fn into_commit(self) -> Result<Commit> {
        let damaged = || damaged(&self.place);
        let (stream, sequence) = self.place.rsplit_once('#').ok_or_else(damaged)?;
        Ok(Commit {
            id: self.commit.parse().map_err(|_| damaged())?,
            stream: stream.to_owned(),
            sequence: sequence.parse().map_err(|_| damaged())?,
            events: serde_json::from_str(&self.events).map_err(|_| damaged())?,
            receipts: serde_json::from_str(&self.receipts).map_err(|_| damaged())?,
            keys: self.keys,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordDocument {
    #[serde(rename = "_id")]
    key: String,
    value: Binary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expires_at: Option<DateTime>,
}

impl From<&Record> for RecordDocument {
    fn from(record: &Record) -> Self {
        Self {
            key: record.key.clone(),
            value: Binary { subtype: BinarySubtype::Generic, bytes: record.value.clone() },
            expires_at: record.expires_at.map(|at| DateTime::from_millis(at.as_millisecond())),
        }
    }
}

impl From<RecordDocument> for Record {
    fn from(document: RecordDocument) -> Self {
        let expires_at = document
            .expires_at
            .and_then(|at| Timestamp::from_millisecond(at.timestamp_millis()).ok());
        Self { key: document.key, value: document.value.bytes, expires_at }
    }
}
