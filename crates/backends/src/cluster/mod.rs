//! The cluster backend: events in MongoDB, tailed onto Redis streams, projected into PostgreSQL.

mod bus;
mod mongodb;
mod postgres;
mod redis;
mod relay;

use std::sync::Arc;

use async_trait::async_trait;
use deuce_runtime::{
    Result,
    ports::{EventStore, Group, Ports, Position, Tail},
};

pub use self::redis::Streams;
use self::{
    bus::RedisBus,
    mongodb::{MongoStore, OplogWaiter, snapshot},
    postgres::Postgres,
};
use crate::{Backend, Snapshot};

/// Not `Debug`: they hold passwords.
#[derive(Clone)]
pub struct ClusterUrls {
    pub mongodb: String,
    pub redis: String,
    pub postgres: String,
}

pub struct Cluster {
    namespace: String,
    mongodb: ::mongodb::Client,
    oplog_waiter: OplogWaiter,
    streams: Streams,
    postgres: sqlx::postgres::PgConnectOptions,
}

impl Cluster {
    /// Only checks the URLs: a server that is not up yet is waited for later.
    /// `namespace` starts the name of every database, key and schema.
    pub async fn new(urls: &ClusterUrls, namespace: &str) -> anyhow::Result<Self> {
        Ok(Self {
            namespace: namespace.to_owned(),
            mongodb: mongodb::client(&urls.mongodb).await?,
            oplog_waiter: OplogWaiter::default(),
            streams: Streams::new(&urls.redis, namespace)?,
            postgres: postgres::options(&urls.postgres)?,
        })
    }

    fn name_for(&self, service: &str) -> String {
        format!("{}_{}", self.namespace, service.replace('-', "_"))
    }

    fn mongo_store(&self, service: &str) -> MongoStore {
        MongoStore::new(self.database(service), self.oplog_waiter.clone())
    }

    fn read_model(&self, service: &str) -> Postgres {
        Postgres::new(self.postgres.clone(), self.name_for(service))
    }

    fn database(&self, service: &str) -> ::mongodb::Database {
        self.mongodb.database(&self.name_for(service))
    }
}

#[async_trait]
impl Backend for Cluster {
    async fn ports(&self, service: &'static str) -> Result<Ports> {
        Ok(Ports {
            store: self.store(service),
            bus: Arc::new(RedisBus::new(service, self.streams.clone(), self.mongo_store(service))),
            read_model: Arc::new(self.read_model(service)),
        })
    }

    fn store(&self, service: &'static str) -> Arc<dyn EventStore> {
        Arc::new(self.mongo_store(service))
    }

    fn follow(&self, service: &'static str) -> Box<dyn Tail> {
        Box::new(self.streams.of(service).tail_after(0))
    }

    async fn check_format(&self, services: &[&'static str]) -> Result<()> {
        for service in services {
            snapshot::check_format(&self.database(service)).await?;
        }
        Ok(())
    }

    async fn snapshot(&self, services: &[&'static str]) -> Result<Snapshot> {
        let Some(first) = services.first() else { return Ok(Snapshot::new()) };
        let moment = snapshot::latest_moment(&self.database(first)).await?;
        let store = |service| Arc::new(self.mongo_store(service).frozen_at(moment)) as _;
        Ok(services.iter().map(|&service| (service, store(service))).collect())
    }

    async fn published(&self, service: &'static str) -> Result<Option<Position>> {
        let head = self.streams.of(service).head().await?;
        Ok((head.complete && head.live).then(|| head.latest.into_values().max().unwrap_or(0)))
    }

    async fn handled(&self, _: &'static str, group: &Group) -> Result<Position> {
        let groups = self.streams.of(group.source).handled_by_group().await?;
        Ok(groups.get(&group.name).copied().unwrap_or(0))
    }

    async fn estimate_commits(&self, service: &'static str) -> Result<u64> {
        self.mongo_store(service).estimate_commits().await
    }

    async fn applied_migrations(&self, service: &'static str) -> Result<Vec<String>> {
        self.read_model(service).migration_names().await
    }

    async fn discard_copies(&self, service: &'static str) -> Result<()> {
        self.streams.of(service).delete().await?;
        self.read_model(service).drop_schema().await
    }
}
