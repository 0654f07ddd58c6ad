//! The real SQLite store and read model, with a chance of death before and after each call.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use async_trait::async_trait;
use deuce_runtime::{
    Error, Result, Row,
    ports::{Commit, Dependency, EventStore, Migration, Ports, ReadModel, Record, StreamPosition},
};
use futures::{FutureExt, future::BoxFuture};
use jiff::Timestamp;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::{bus::Network, fate::Fate};

/// Does real I/O while the simulation stands still, so that real timing decides nothing.
pub fn in_no_time<T: Send>(call: impl Future<Output = T> + Send) -> T {
    static REAL_TIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    std::thread::scope(|scope| scope.spawn(|| REAL_TIME.block_on(call)).join().unwrap())
}

/// One replica's life. Once it is over, none of the replica's tasks takes another step.
#[derive(Clone)]
pub struct Life {
    pub fate: Fate,
    pub death: CancellationToken,
}

impl Life {
    pub async fn step(&self) -> Result<()> {
        tokio::time::sleep(Duration::from_millis(self.fate.pick(0..3))).await;
        if self.fate.strikes(600) {
            self.death.cancel();
        }
        self.halt_if_dead().await;
        if self.fate.strikes(300) {
            Err(Error::unavailable("network", "a connection broke"))
        } else {
            Ok(())
        }
    }

    pub async fn halt_if_dead(&self) {
        if self.death.is_cancelled() {
            std::future::pending().await
        }
    }
}

pub struct Mortal {
    pub real: Ports,
    pub network: Arc<Network>,
    pub life: Life,
}

impl Mortal {
    async fn call<T: Send>(&self, call: impl Future<Output = Result<T>> + Send) -> Result<T> {
        self.life.step().await?;
        let answer = in_no_time(call);
        self.life.step().await.and(answer)
    }
}

#[async_trait]
impl Dependency for Mortal {
    fn name(&self) -> &'static str {
        self.real.store.name()
    }

    async fn ping(&self) -> Result<()> {
        self.life.step().await
    }
}

#[async_trait]
impl EventStore for Mortal {
    async fn prepare(&self) -> Result<()> {
        self.call(self.real.store.prepare()).await
    }

    async fn append(&self, commits: &[Commit]) -> Result<Vec<bool>> {
        self.life.step().await?;
        let stored = in_no_time(self.real.store.append(commits))?;
        let new = commits.iter().zip(&stored).filter(|(_, stored)| **stored);
        self.network.publish(new.flat_map(|(commit, _)| commit.events.clone()));
        self.life.step().await.map(|()| stored)
    }

    async fn load(&self, after: &[StreamPosition]) -> Result<Vec<Commit>> {
        self.call(self.real.store.load(after)).await
    }

    async fn find(&self, keys: &[String]) -> Result<Vec<Commit>> {
        self.call(self.real.store.find(keys)).await
    }

    async fn scan(&self, after: Option<&StreamPosition>, limit: usize) -> Result<Vec<Commit>> {
        self.call(self.real.store.scan(after, limit)).await
    }

    async fn search(&self, saga: uuid::Uuid, limit: usize) -> Result<Vec<Commit>> {
        self.call(self.real.store.search(saga, limit)).await
    }

    async fn get_records(&self, keys: &[String]) -> Result<Vec<Record>> {
        self.call(self.real.store.get_records(keys)).await
    }

    async fn list_records(&self, prefix: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        self.call(self.real.store.list_records(prefix, after, limit)).await
    }

    async fn put_records(&self, records: &[Record]) -> Result<()> {
        self.call(self.real.store.put_records(records)).await
    }

    async fn insert_records(&self, records: &[Record]) -> Result<Vec<bool>> {
        self.call(self.real.store.insert_records(records)).await
    }

    async fn delete_records(&self, keys: &[String]) -> Result<()> {
        self.call(self.real.store.delete_records(keys)).await
    }

    async fn delete_expired_records(&self, now: Timestamp) -> Result<()> {
        self.call(self.real.store.delete_expired_records(now)).await
    }
}

#[async_trait]
impl ReadModel for Mortal {
    async fn migrate(
        &self,
        migrations: &[Migration],
        refill: BoxFuture<'_, Result<()>>,
    ) -> Result<()> {
        self.call(self.real.read_model.migrate(migrations, refill.boxed())).await
    }

    async fn query(&self, sql: String, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>> {
        self.call(self.real.read_model.query(sql, parameters)).await
    }

    async fn upsert(&self, rows: Vec<Row>) -> Result<()> {
        self.call(self.real.read_model.upsert(rows)).await
    }
}
