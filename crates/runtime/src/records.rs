use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Batcher, Clock, Result,
    journal::batched,
    ports::{EventStore, Record},
};

/// Durable values beside the events, for what must be erasable: personal data, sessions, files.
///
/// Keys are ASCII paths, such as `profile/<member>/<revision>`. Values are at most 8 MB.
pub struct Records {
    store: Arc<dyn EventStore>,
    clock: Clock,
    get: Batcher<String, Option<Record>>,
    put: Batcher<Record, ()>,
    insert: Batcher<Record, bool>,
    delete: Batcher<String, ()>,
}

impl Records {
    pub fn new(store: &Arc<dyn EventStore>, clock: Clock) -> Self {
        Self {
            store: store.clone(),
            clock,
            get: batched(store, |store, keys: Vec<String>| async move {
                let found = store.get_records(&keys).await?;
                let found: HashMap<_, _> = found.iter().map(|found| (&found.key, found)).collect();
                Ok(keys.iter().map(|key| found.get(key).copied().cloned()).collect())
            }),
            put: batched(store, |store, records: Vec<Record>| async move {
                store.put_records(&records).await.map(|()| vec![(); records.len()])
            }),
            insert: batched(store, |store, records: Vec<Record>| async move {
                store.insert_records(&records).await
            }),
            delete: batched(store, |store, keys: Vec<String>| async move {
                store.delete_records(&keys).await.map(|()| vec![(); keys.len()])
            }),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, key: String) -> Result<Option<T>> {
        let bytes = self.get_bytes(key).await?;
        Ok(bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    pub async fn get_bytes(&self, key: String) -> Result<Option<Vec<u8>>> {
        let record = self.get.call(key).await?;
        Ok(record.filter(|record| self.is_current(record)).map(|record| record.value))
    }

    /// The first `limit` records whose keys start with `prefix` and sort after `after`.
    pub async fn list(&self, prefix: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        self.store.list_records(prefix, after, limit).await
    }

    pub async fn put<T: Serialize>(&self, key: String, value: &T) -> Result<()> {
        self.put_record(Record::json(key, value, None)?).await
    }

    pub async fn put_record(&self, record: Record) -> Result<()> {
        self.put.call(record).await
    }

    /// Takes a key unless it is taken. True if it now holds this very value.
    pub async fn claim(&self, record: Record) -> Result<bool> {
        if self.insert.call(record.clone()).await? {
            return Ok(true);
        }
        Ok(self.get.call(record.key).await?.is_some_and(|holder| holder.value == record.value))
    }

    pub async fn delete(&self, key: String) -> Result<()> {
        self.delete.call(key).await
    }

    pub async fn delete_all(&self, prefix: &str) -> Result<()> {
        loop {
            let found = self.list(prefix, "", 16).await?;
            if found.is_empty() {
                return Ok(());
            }
            let deletions = found.into_iter().map(|record| self.delete(record.key));
            futures::future::try_join_all(deletions).await?;
        }
    }

    fn is_current(&self, record: &Record) -> bool {
        record.expires_at.is_none_or(|expiry| expiry > self.clock.now())
    }
}

impl Record {
    pub fn json<T: Serialize>(
        key: String,
        value: &T,
        expires_at: Option<Timestamp>,
    ) -> Result<Self> {
        Ok(Self { key, value: serde_json::to_vec(value)?, expires_at })
    }
}
