//! The embedded backend: `events.db` is the truth and the bus; `read-models/` can be thrown away.

mod bus;
mod database;
mod log;
mod read_model;
mod store;
mod subscription;

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail};
use async_trait::async_trait;
use bus::InProcessBus;
use database::{Database, Durability};
use deuce_runtime::{
    Result,
    ports::{EventStore, Group, Ports, Position, Tail},
};
use log::{Log, Polling};
use store::SqliteStore;

use crate::{Backend, Snapshot, Streams};

const EVENTS_FILE: &str = "events.db";

type Logs = Arc<HashMap<&'static str, Arc<Log>>>;

pub struct Embedded {
    folder: PathBuf,
    logs: Logs,
    mirror: Option<Streams>,
    _lock: Option<File>,
}

impl Embedded {
    /// Opens or creates a data folder, and keeps every other serving process out of it.
    pub async fn open(folder: &Path, services: &[&'static str]) -> anyhow::Result<Self> {
        let shown = folder.display();
        fs::create_dir_all(folder.join("read-models"))
            .with_context(|| format!("cannot create {shown}"))?;
        let lock = File::create(folder.join("lock"))
            .with_context(|| format!("cannot write in {shown}"))?;
        match lock.try_lock() {
            Ok(()) => Self::connect(folder, services, Some(lock)).await,
            Err(TryLockError::WouldBlock) => bail!("another Deuce process is using {shown}"),
            Err(TryLockError::Error(error)) => Err(error).context(format!("cannot lock {shown}")),
        }
    }

    /// Opens a data folder that another process may be serving. Not for running services.
    pub async fn open_beside(folder: &Path, services: &[&'static str]) -> anyhow::Result<Self> {
        if !folder.join(EVENTS_FILE).exists() {
            bail!(
                "{} holds no {EVENTS_FILE}; name the data folder with --data-dir",
                folder.display()
            );
        }
        fs::create_dir_all(folder.join("read-models"))?;
        Self::connect(folder, services, None).await
    }

    /// Also publishes every event to Redis, for outside consumers.
    pub fn mirrored_to(self, streams: Option<Streams>) -> Self {
        Self { mirror: streams, ..self }
    }

    fn read_model_file(&self, service: &str) -> PathBuf {
        self.folder.join("read-models").join(format!("{service}.db"))
    }

    async fn connect(
        folder: &Path,
        services: &[&'static str],
        lock: Option<File>,
    ) -> anyhow::Result<Self> {
        let path = folder.join(EVENTS_FILE);
        let events = Database::open(&path, Durability::EveryCommit)
            .with_context(|| format!("cannot open {}", path.display()))?;
        let mut logs = HashMap::new();
        for service in services {
            logs.insert(*service, Arc::new(SqliteStore::open_log(&events, service).await?));
        }
        Ok(Self { folder: folder.to_owned(), logs: Arc::new(logs), mirror: None, _lock: lock })
    }
}

#[async_trait]
impl Backend for Embedded {
    async fn ports(&self, service: &'static str) -> Result<Ports> {
        let tables = subscription::open_tables(&self.read_model_file(service), &self.logs).await?;
        let bus =
            InProcessBus::new(service, self.logs.clone(), tables.clone(), self.mirror.clone());
        Ok(Ports { store: self.store(service), bus: Arc::new(bus), read_model: Arc::new(tables) })
    }

    fn store(&self, service: &'static str) -> Arc<dyn EventStore> {
        Arc::new(SqliteStore(self.logs[service].clone()))
    }

    fn follow(&self, service: &'static str) -> Box<dyn Tail> {
        Box::new(Polling { log: self.logs[service].clone(), after: 0 })
    }

    /// Opening the file has done it.
    async fn check_format(&self, _: &[&'static str]) -> Result<()> {
        Ok(())
    }

    async fn snapshot(&self, services: &[&'static str]) -> Result<Snapshot> {
        let events = Database::frozen(&self.folder.join(EVENTS_FILE))?;
        let store = |service| -> Arc<dyn EventStore> {
            let log = Log::new(events.clone(), self.logs[service].tables.clone(), 0);
            Arc::new(SqliteStore(Arc::new(log)))
        };
        Ok(services.iter().map(|&service| (service, store(service))).collect())
    }

    async fn published(&self, service: &'static str) -> Result<Option<Position>> {
        SqliteStore(self.logs[service].clone()).last_position().await.map(Some)
    }

    async fn handled(&self, service: &'static str, group: &Group) -> Result<Position> {
        subscription::saved_position(&Database::frozen(&self.read_model_file(service))?, group)
            .await
    }

    async fn estimate_commits(&self, service: &'static str) -> Result<u64> {
        Ok(self.logs[service].last())
    }

    async fn applied_migrations(&self, service: &'static str) -> Result<Vec<String>> {
        let tables = Database::open(&self.read_model_file(service), Durability::Rebuildable)?;
        tables.applied_migrations().await
    }

    async fn discard_copies(&self, service: &'static str) -> Result<()> {
        let tables = Database::open(&self.read_model_file(service), Durability::EveryCommit)?;
        tables.write(subscription::drop_everything).await
    }
}
