use std::{collections::HashSet, time::Duration};

use async_trait::async_trait;
use deuce_runtime::{
    Error, Result,
    ports::{Commit, Dependency, EventStore, Record, StreamPosition},
};
use futures::TryStreamExt;
use jiff::Timestamp;
use mongodb::{
    Collection, Database, IndexModel,
    bson::{self, DateTime, Document, doc},
    error::{ErrorKind, InsertManyError},
    options::{FindOptions, Hint, IndexOptions},
};
use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{
    NAME, OplogWaiter,
    documents::{CommitDocument, RecordDocument, place},
    run, run_within, snapshot,
};
use crate::{STORE_FORMAT, end_of, mark_of};

const DUPLICATE_KEY: i32 = 11000;
const SEARCH_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct MongoStore {
    database: Database,
    pub(super) commits: Collection<CommitDocument>,
    records: Collection<RecordDocument>,
    waiter: OplogWaiter,
    /// Set if it is read as it was at some moment.
    moment: Option<bson::Timestamp>,
}

impl MongoStore {
    pub fn new(database: Database, waiter: OplogWaiter) -> Self {
        Self {
            commits: database.collection("commits"),
            records: database.collection("records"),
            database,
            waiter,
            moment: None,
        }
    }

    pub fn frozen_at(self, moment: bson::Timestamp) -> Self {
        Self { moment: Some(moment), ..self }
    }

    pub async fn estimate_commits(&self) -> Result<u64> {
        let commits = self.commits.clone();
        run(async move { commits.estimated_document_count().await }).await
    }

    async fn commits(&self, index: &str, filter: Document, limit: usize) -> Result<Vec<Commit>> {
        let documents = select(&self.commits, self.moment, index, filter, limit).await?;
        documents.into_iter().map(CommitDocument::into_commit).collect()
    }

    async fn records(&self, filter: Document, limit: usize) -> Result<Vec<Record>> {
        Ok(select(&self.records, self.moment, "_id", filter, limit)
            .await?
            .into_iter()
            .map(Record::from)
            .collect())
    }

    async fn delete(&self, filter: Document) -> Result<()> {
        let records = self.records.clone();
        run(async move { records.delete_many(filter).await.map(drop) }).await
    }
}

/// In the order of `_id`. A `limit` of 0 means none. Naming the index spares the planner.
async fn select<T>(
    collection: &Collection<T>,
    moment: Option<bson::Timestamp>,
    index: &str,
    filter: Document,
    limit: usize,
) -> Result<Vec<T>>
where
    T: DeserializeOwned + Send + Sync + 'static,
{
    let options = FindOptions::builder()
        .hint(Hint::Keys(doc! { index: 1 }))
        .sort(doc! { "_id": 1 })
        .limit(limit as i64)
        .batch_size(10_000)
        .build();
    let collection = collection.clone();
    if let Some(moment) = moment {
        return snapshot::find_at(moment, collection, filter, options).await;
    }
    run(async move { collection.find(filter).with_options(options).await?.try_collect().await })
        .await
}

/// Inserts every document whose `_id` is free, and returns the indexes of the others.
async fn insert<T>(collection: &Collection<T>, documents: Vec<T>) -> Result<Vec<usize>>
where
    T: Serialize + Send + Sync + 'static,
{
    let collection = collection.clone();
    run(async move { twice_if_need_be(|| insert_once(&collection, &documents)).await }).await
}

/// The second attempt waits for a new primary.
async fn twice_if_need_be<T, F>(write: impl Fn() -> F) -> mongodb::error::Result<T>
where
    F: IntoFuture<Output = mongodb::error::Result<T>>,
{
    if let Ok(written) = write().await {
        return Ok(written);
    }
    write().await
}

async fn insert_once<T>(
    collection: &Collection<T>,
    documents: &[T],
) -> mongodb::error::Result<Vec<usize>>
where
    T: Serialize + Send + Sync,
{
    let Err(error) = collection.insert_many(documents).ordered(false).await else {
        return Ok(vec![]);
    };
    match &*error.kind {
        ErrorKind::InsertMany(InsertManyError {
            write_errors: Some(errors),
            write_concern_error: None,
            ..
        }) if errors.iter().all(|each| each.code == DUPLICATE_KEY) => {
            Ok(errors.iter().map(|each| each.index).collect())
        }
        _ => Err(error),
    }
}

#[async_trait]
impl Dependency for MongoStore {
    fn name(&self) -> &'static str {
        NAME
    }

    async fn ping(&self) -> Result<()> {
        let database = self.database.clone();
        run(async move { database.run_command(doc! { "ping": 1 }).await.map(drop) }).await
    }
}

#[async_trait]
impl EventStore for MongoStore {
    async fn prepare(&self) -> Result<()> {
        let Self { database, commits, records, .. } = self.clone();
        snapshot::check_format(&database).await?;
        let hello = run(async move {
            let meta = database.collection::<Document>("meta");
            let at_least_ours = doc! { "$max": { "version": STORE_FORMAT } };
            meta.update_one(doc! { "_id": "format" }, at_least_ours).upsert(true).await?;
            database.run_command(doc! { "hello": 1 }).await
        });
        let hello = hello.await?;
        if !hello.contains_key("setName") && hello.get_str("msg").ok() != Some("isdbgrid") {
            return Err(Error::internal(
                "MongoDB must run as a replica set, for its change streams",
            ));
        }

        let sparse = |field: &str| {
            IndexModel::builder()
                .keys(doc! { field: 1 })
                .options(IndexOptions::builder().sparse(true).build())
                .build()
        };
        let (by_key, by_expiry) = (sparse("keys"), sparse("expiresAt"));
        run(async move {
            commits.create_index(by_key).await?;
            records.create_index(by_expiry).await.map(drop)
        })
        .await
    }

    async fn append(&self, commits: &[Commit]) -> Result<Vec<bool>> {
        self.waiter.notice(commits.len(), self.database.client());
        let documents = commits.iter().map(CommitDocument::new).collect::<Result<_>>()?;
        let taken = insert(&self.commits, documents).await?;
        let mut stored = vec![true; commits.len()];
        if !taken.is_empty() {
            // A write whose answer was lost is repeated, so the holder may be this commit.
            let places: Vec<_> =
                taken.iter().map(|&at| place(&commits[at].stream, commits[at].sequence)).collect();
            let holders =
                select(&self.commits, None, "_id", doc! { "_id": { "$in": places } }, 0).await?;
            let holders: HashSet<_> = holders.into_iter().map(|holder| holder.commit).collect();
            for at in taken {
                stored[at] = holders.contains(&commits[at].id.to_string());
            }
        }
        Ok(stored)
    }

    async fn load(&self, after: &[StreamPosition]) -> Result<Vec<Commit>> {
        let rest_of_stream = |StreamPosition { stream, sequence }: &StreamPosition| {
            doc! { "_id": { "$gt": place(stream, *sequence), "$lt": end_of(&format!("{stream}#")) } }
        };
        self.commits("_id", doc! { "$or": after.iter().map(rest_of_stream).collect::<Vec<_>>() }, 0)
            .await
    }

    async fn find(&self, keys: &[String]) -> Result<Vec<Commit>> {
        self.commits("keys", doc! { "keys": { "$in": keys } }, 0).await
    }

    async fn scan(&self, after: Option<&StreamPosition>, limit: usize) -> Result<Vec<Commit>> {
        let after = after.map(|after| place(&after.stream, after.sequence)).unwrap_or_default();
        self.commits("_id", doc! { "_id": { "$gt": after } }, limit).await
    }

    async fn search(&self, saga: Uuid, limit: usize) -> Result<Vec<Commit>> {
        let (commits, filter) =
            (self.commits.clone(), doc! { "events": { "$regex": mark_of(saga) } });
        let found = run_within(SEARCH_PATIENCE, async move {
            let find = commits.find(filter).limit(limit as i64).max_time(SEARCH_PATIENCE);
            find.await?.try_collect::<Vec<_>>().await
        });
        found.await?.into_iter().map(CommitDocument::into_commit).collect()
    }

    async fn get_records(&self, keys: &[String]) -> Result<Vec<Record>> {
        self.records(doc! { "_id": { "$in": keys } }, 0).await
    }

    async fn list_records(&self, prefix: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        self.records(doc! { "_id": { "$gte": prefix, "$gt": after, "$lt": end_of(prefix) } }, limit)
            .await
    }

    /// Most keys are new, and one insert takes those.
    async fn put_records(&self, records: &[Record]) -> Result<()> {
        let taken =
            insert(&self.records, records.iter().map(RecordDocument::from).collect()).await?;
        let replacements = taken.into_iter().map(|at| {
            let (collection, record) = (self.records.clone(), &records[at]);
            let (filter, document) = (doc! { "_id": &record.key }, RecordDocument::from(record));
            run(async move {
                let replace = || collection.replace_one(filter.clone(), &document).upsert(true);
                twice_if_need_be(replace).await
            })
        });
        futures::future::try_join_all(replacements).await.map(drop)
    }

    async fn insert_records(&self, records: &[Record]) -> Result<Vec<bool>> {
        let documents = records.iter().map(RecordDocument::from).collect();
        let taken = HashSet::<_>::from_iter(insert(&self.records, documents).await?);
        Ok((0..records.len()).map(|at| !taken.contains(&at)).collect())
    }

    async fn delete_records(&self, keys: &[String]) -> Result<()> {
        self.delete(doc! { "_id": { "$in": keys } }).await
    }

    async fn delete_expired_records(&self, now: Timestamp) -> Result<()> {
        self.delete(doc! { "expiresAt": { "$lte": DateTime::from_millis(now.as_millisecond()) } })
            .await
    }
}
