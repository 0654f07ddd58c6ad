//! The change stream of one service's commits, read one server batch at a time.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use deuce_kernel::Envelope;
use deuce_runtime::{Error, Result};
use futures::TryStreamExt;
use mongodb::{
    bson::{Document, RawBsonRef, RawDocument, doc},
    error::{CommandError, ErrorKind},
    raw_batch_cursor::RawBatchCursor,
};

use super::{MongoStore, NAME, documents::damaged, run};

const BATCH_SIZE: usize = 1000;
/// Short, so that the relay of a quiet service is mostly dozing rather than waiting here.
const IDLE_WAIT: Duration = Duration::from_millis(25);
/// `InvalidResumeToken`, `ChangeStreamFatalError` and `ChangeStreamHistoryLost`.
const CANNOT_RESUME: [i32; 3] = [260, 280, 286];

pub struct Changes(Option<RawBatchCursor>);

pub enum Resumed<T> {
    Yes(T),
    /// The oplog no longer reaches back to the token.
    HistoryLost,
}

pub struct ChangeBatch {
    pub events: Vec<Arc<Envelope>>,
    /// Resumes after these events.
    pub token: String,
    /// Whether the server had nothing more to give.
    pub drained: bool,
}

impl ChangeBatch {
    fn in_reply(reply: &RawDocument) -> anyhow::Result<Self> {
        let cursor = reply.get_document("cursor")?;
        let is_first = cursor.get("firstBatch")?.is_some();
        let (mut events, mut count) = (vec![], 0);
        for change in cursor.get_array(if is_first { "firstBatch" } else { "nextBatch" })? {
            let change = change?.as_document().context("a change is no document")?;
            // Only an insert has one. A `$match` for those would slow the server down.
            if let Some(RawBsonRef::Document(commit)) = change.get("fullDocument")? {
                let place = commit.get_str("_id")?;
                let stored = serde_json::from_str(commit.get_str("events")?);
                events.append(&mut stored.map_err(|_| damaged(place))?);
            }
            count += 1;
        }
        let token = cursor.get_document("postBatchResumeToken")?.get_str("_data")?.to_owned();
        Ok(Self { events, token, drained: !is_first && count < BATCH_SIZE })
    }
}

impl Changes {
    /// Starts after a token, or else now.
    pub async fn open(store: &MongoStore, token: Option<&str>) -> Result<Resumed<Self>> {
        let start =
            token.map(|token| doc! { "resumeAfter": { "_data": token } }).unwrap_or_default();
        let pipeline = [doc! { "$changeStream": start }];
        let commits = store.commits.clone();
        run(async move {
            let aggregate =
                commits.aggregate(pipeline).batch_size(BATCH_SIZE as u32).max_await_time(IDLE_WAIT);
            resumed(aggregate.batch().await.map(|cursor| Self(Some(cursor))))
        })
        .await
    }

    pub async fn next(&mut self) -> Result<Resumed<ChangeBatch>> {
        let ended = || Error::unavailable(NAME, "the change stream ended");
        let mut cursor = self.0.take().ok_or_else(ended)?;
        let next =
            run(async move { resumed(cursor.try_next().await.map(|batch| (cursor, batch))) });
        let Resumed::Yes((cursor, batch)) = next.await? else { return Ok(Resumed::HistoryLost) };
        self.0 = Some(cursor);
        let batch = ChangeBatch::in_reply(batch.ok_or_else(ended)?.as_raw_document());
        batch.map(Resumed::Yes).map_err(Error::internal)
    }
}

impl MongoStore {
    /// Returns once a majority has every write that was made before, by making one more.
    pub async fn await_majority(&self) -> Result<()> {
        let (client, name) = (self.commits.client(), self.commits.namespace().db);
        let meta = client.database(&name).collection::<Document>("meta");
        let count = doc! { "$inc": { "count": 1 } };
        run(async move { meta.update_one(doc! { "_id": "scans" }, count).upsert(true).await.map(drop) }).await
    }
}

fn resumed<T>(answer: mongodb::error::Result<T>) -> mongodb::error::Result<Resumed<T>> {
    answer.map(Resumed::Yes).or_else(|error| match *error.kind {
        ErrorKind::Command(CommandError { code, .. }) if CANNOT_RESUME.contains(&code) => {
            Ok(Resumed::HistoryLost)
        }
        _ => Err(error),
    })
}
