//! The change stream of one service's commits, read one server batch at a time.

use std::{sync::Arc, time::Duration};

use deuce_kernel::Envelope;
use deuce_runtime::{Error, Result};
use futures::TryStreamExt;
use mongodb::{
    bson::{Document, deserialize_from_slice, doc},
    error::{CommandError, ErrorKind},
    raw_batch_cursor::RawBatchCursor,
};
use serde::Deserialize;

use super::{MongoStore, NAME, documents::CommitDocument, run};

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

#[derive(Deserialize)]
struct Reply {
    cursor: Cursor,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cursor {
    first_batch: Option<Vec<Change>>,
    next_batch: Option<Vec<Change>>,
    post_batch_resume_token: Token,
}

#[derive(Deserialize)]
struct Token {
    _data: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    /// Missing unless it is an insert. A `$match` for those would slow the server down.
    full_document: Option<CommitDocument>,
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

        let reply = deserialize_from_slice(batch.ok_or_else(ended)?.as_raw_document().as_bytes());
        let Reply { cursor } = reply.map_err(Error::internal)?;
        let drained = cursor.next_batch.as_ref().is_some_and(|changes| changes.len() < BATCH_SIZE);
        let changes = cursor.first_batch.or(cursor.next_batch).into_iter().flatten();
        let mut events = vec![];
        for commit in changes.filter_map(|change| change.full_document) {
            events.extend(commit.into_commit()?.events);
        }
        Ok(Resumed::Yes(ChangeBatch {
            events,
            token: cursor.post_batch_resume_token._data,
            drained,
        }))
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
