//! What the operator's tools need of a service. They run in another process, so they speak to it
//! through records in its event store.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use deuce_kernel::{DecodeError, Envelope, Event, Topic};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::{
    Blueprint, Clock, Error, Result, Row, Service,
    consumers::Projections,
    observe::Observer,
    ports::{EventStore, Group, Migration, Ports, Record},
};

/// Present from the first write of a restore to its last.
pub const UNFINISHED_RESTORE: &str = "maintenance/unfinished-restore";
const LATEST_REPAIR: &str = "maintenance/latest-repair";

/// Makes every replica forget the query results that it has cached, within a second.
pub async fn announce_repair(store: &dyn EventStore) -> Result<()> {
    store.put_records(&[Record::json(LATEST_REPAIR.to_owned(), &Uuid::new_v4(), None)?]).await
}

impl Service {
    pub(crate) async fn heed_operators(self) -> Result<()> {
        self.notice_repairs().await?;
        self.retry_marked_letters().await
    }

    pub(crate) async fn notice_repairs(&self) -> Result<()> {
        if let Some(latest) = self.records().get_bytes(LATEST_REPAIR.to_owned()).await? {
            let mut hasher = DefaultHasher::new();
            latest.hash(&mut hasher);
            self.lifecycle().latest_repair.store(hasher.finish(), Relaxed);
        }
        Ok(())
    }

    pub(crate) async fn refuse_an_unfinished_restore(&self) -> Result<()> {
        match self.records().get_bytes(UNFINISHED_RESTORE.to_owned()).await? {
            Some(_) => Err(Error::internal("a restore has not finished; run it again")),
            None => Ok(()),
        }
    }
}

/// Reads the events of one topic for a caller who does not know their Rust type.
#[derive(Clone, Copy)]
pub struct Codec {
    pub topic: Topic,
    pub schema_version: u32,
    /// The event's data as this version would write it.
    pub reread: fn(&Envelope) -> Result<Box<RawValue>, DecodeError>,
}

impl Codec {
    pub(crate) fn of<E: Event>() -> Self {
        Self {
            topic: E::TOPIC,
            schema_version: E::SCHEMA_VERSION,
            reread: |envelope| Ok(E::decode(envelope)?.payload()),
        }
    }
}

impl Blueprint {
    pub fn reread(&self, event: &Envelope) -> Result<Box<RawValue>, DecodeError> {
        let codec = self.codecs.iter().find(|codec| event.is_about(codec.topic));
        (codec.ok_or_else(|| DecodeError::UnknownType(event.name.to_string()))?.reread)(event)
    }

    pub fn codecs(&self) -> &[Codec] {
        &self.codecs
    }

    pub fn migrations(&self) -> &[Migration] {
        &self.migrations
    }

    /// The groups that fill the read model, one for each service that it listens to.
    pub fn projection_groups(&self) -> Vec<Group> {
        let consumers = Service::projectors_of(self.name, &self.projections);
        consumers.iter().map(|consumer| consumer.group.clone()).collect()
    }

    /// Nothing is started. `ports` is where projections look up records.
    pub fn replay(&self, ports: Ports) -> Replay {
        let observer = Observer::new(Default::default(), &[]);
        let idle = Service::assemble(self.name, ports, Clock::default(), observer, vec![], vec![]);
        Replay { idle, projections: self.projections.clone() }
    }
}

/// A service's projections by themselves.
pub struct Replay {
    idle: Service,
    projections: Projections,
}

impl Replay {
    pub async fn rows(&self, event: &Arc<Envelope>) -> Result<Vec<Row>> {
        self.projections.rows(&self.idle, event).await
    }
}
