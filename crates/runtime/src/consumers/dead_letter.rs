use std::sync::Arc;

use deuce_kernel::{Envelope, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Error, Result, Service,
    commands::{Publication, Unpublished},
    maintenance::announce_repair,
    outlast_outages,
    ports::{EventStore, Group, Record},
};

/// Marks a letter that the service is to try again.
const RETRY_PREFIX: &str = "retry/";
const RETRIES_PER_ROUND: usize = 200;

/// An event that a consumer could not handle. It is kept in the consumer's own event store.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeadLetter {
    /// The group and the event's id, joined by a dot.
    pub id: String,
    /// The consumer, such as `wallet.reactions`.
    pub group: String,
    /// Of the latest attempt.
    pub error: String,
    #[schema(value_type = String, format = DateTime)]
    pub set_aside_at: Timestamp,
    #[schema(value_type = Object)]
    pub event: Arc<Envelope>,
}

impl DeadLetter {
    pub const PREFIX: &str = "dead-letter/";

    /// The service that keeps the letter with this id.
    pub fn service_of(id: &str) -> &str {
        id.split('.').next().unwrap_or_default()
    }

    pub fn unknown() -> Refusal {
        Refusal::not_found("unknown_dead_letter", "there is no dead letter with this id")
    }

    pub(super) async fn set_aside(
        service: &Service,
        group: &Group,
        event: Arc<Envelope>,
        error: &Error,
    ) -> Result<()> {
        tracing::error!(%error, group = group.name, event = %event.id, "setting {} aside", event.name);
        let id = format!("{}.{}", group.name, event.id);
        let (group, error) = (group.name.clone(), error.to_string());
        let letter = Self { id, group, error, set_aside_at: service.now(), event };
        outlast_outages("set an event aside", || service.records().put(key(&letter.id), &letter))
            .await
    }
}

fn key(id: &str) -> String {
    [DeadLetter::PREFIX, id].concat()
}

fn mark(id: &str) -> String {
    [RETRY_PREFIX, id].concat()
}

/// One service's dead letters, for the service itself or for a tool beside it.
pub struct DeadLetters(pub Arc<dyn EventStore>);

impl DeadLetters {
    /// The first `limit` whose ids sort after `after`.
    pub async fn list(&self, after: &str, limit: usize) -> Result<Vec<DeadLetter>> {
        let records = self.0.list_records(DeadLetter::PREFIX, &key(after), limit).await?;
        records.iter().map(|record| Ok(serde_json::from_slice(&record.value)?)).collect()
    }

    pub async fn find(&self, id: &str) -> Result<Option<DeadLetter>> {
        let record = self.0.get_records(&[key(id)]).await?.pop();
        Ok(record.map(|record| serde_json::from_slice(&record.value)).transpose()?)
    }

    pub async fn get(&self, id: &str) -> Result<DeadLetter> {
        Ok(self.find(id).await?.ok_or_else(DeadLetter::unknown)?)
    }

    /// The service acts on the mark when it next looks, and then removes it.
    pub async fn mark_for_retry(&self, id: &str) -> Result<()> {
        self.0.put_records(&[Record::json(mark(id), &(), None)?]).await
    }

    pub async fn is_marked(&self, id: &str) -> Result<bool> {
        Ok(!self.0.get_records(&[mark(id)]).await?.is_empty())
    }

    pub async fn discard(&self, id: &str) -> Result<()> {
        self.0.delete_records(&[key(id), mark(id)]).await
    }
}

impl Service {
    pub(crate) fn dead_letters(&self) -> DeadLetters {
        DeadLetters(self.ports().store.clone())
    }

    /// Hands the event to its consumer once more. Returns the error if it fails again.
    pub(crate) async fn retry(&self, letter: DeadLetter) -> Result<Option<Error>> {
        let is_addressee =
            |group: &Group| group.name == letter.group && group.source == letter.event.service();
        let projector = self.projectors().iter().find(|each| is_addressee(&each.group));
        let reactor = self.reactors().iter().find(|each| is_addressee(&each.group));
        let Some(consumer) = projector.or(reactor) else {
            return Ok(Some(Error::internal("its consumer no longer exists")));
        };
        let (events, unpublished) = (vec![letter.event.clone()], Unpublished::default());
        if let Some((event, error)) = consumer.handle(self, events, &unpublished).await.pop() {
            // It may have been dropped meanwhile.
            if self.dead_letters().find(&letter.id).await?.is_some() {
                DeadLetter::set_aside(self, &consumer.group, event, &error).await?;
            }
            return Ok(Some(error));
        }
        let publications = std::mem::take(&mut *unpublished.lock());
        Publication::wait_for(publications).await;
        if projector.is_some() {
            announce_repair(&*self.ports().store).await?;
            self.notice_repairs().await?;
        }
        self.dead_letters().discard(&letter.id).await.map(|()| None)
    }

    /// Several replicas may take the same letter, which is as harmless as any repeated delivery.
    pub(crate) async fn retry_marked_letters(&self) -> Result<()> {
        for marked in self.records().list(RETRY_PREFIX, "", RETRIES_PER_ROUND).await? {
            let id = &marked.key[RETRY_PREFIX.len()..];
            if let Some(letter) = self.dead_letters().find(id).await? {
                self.retry(letter).await?;
            }
            self.records().delete(marked.key).await?;
        }
        Ok(())
    }
}
