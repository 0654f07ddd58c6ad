//! Loading and saving an item, which is an aggregate together with its records.

use axum::body::Bytes;
use deuce_contracts::member::Club;
use deuce_kernel::Refusal;
use deuce_runtime::{Context, Error, Result, Service, ports::Record};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::domain::{
    content::{Command, Content, ContentEvent, ContentId, ContentItem, ContentKind},
    details::{ContentEdit, Details},
    file::FileFacts,
};

#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub item: ContentItem,
    pub details: Details,
}

pub struct Upload {
    pub edit: ContentEdit,
    pub file: Option<(FileFacts, Bytes)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ContentResult {
    Created,
    Updated,
    Unchanged,
}

fn key(record: Uuid) -> String {
    format!("content/{record}")
}

pub fn unknown() -> Refusal {
    Refusal::not_found("unknown_content", "there is no such tag, news, document or image")
}

/// `None` if an edit has replaced them.
pub async fn details_of(service: &Service, item: &ContentItem) -> Result<Option<Details>> {
    service.records().get(key(item.details)).await
}

pub async fn file_of(service: &Service, item: &ContentItem) -> Result<Option<Vec<u8>>> {
    let Some(file) = item.file else { return Ok(None) };
    service.records().get_bytes(key(file)).await
}

pub async fn discard(service: &Service, records: &[Uuid]) -> Result<()> {
    let deletions = records.iter().map(|record| service.records().delete(key(*record)));
    try_join_all(deletions).await.map(drop)
}

/// The item and its version.
pub async fn find(service: &Service, id: ContentId) -> Result<Option<(Stored, u64)>> {
    let mut incomplete_version = None;
    loop {
        let loaded = service.load::<Content>(&id).await?;
        let Some(item) = loaded.state.item else { return Ok(None) };
        if let Some(details) = details_of(service, &item).await? {
            return Ok(Some((Stored { item, details }, loaded.version)));
        }
        if incomplete_version.replace(loaded.version) == Some(loaded.version) {
            return Err(Error::internal(format!("the text of content {id} is missing")));
        }
    }
}

/// An edit that is checked and not yet stored.
pub struct Revision {
    edited: Option<ContentItem>,
    pub result: Stored,
    new_file: Option<Bytes>,
}

impl Revision {
    pub fn new(
        service: &Service,
        (content_id, club, kind): (ContentId, &Club, ContentKind),
        old: Option<Stored>,
        Upload { edit, file }: Upload,
    ) -> Result<Self> {
        let (edited, old) = old.map(|old| (old.item, old.details)).unzip();
        let old_file = old.as_ref().and_then(|old| old.file.as_ref());
        let (facts, new_file) = file.filter(|(facts, _)| Some(facts) != old_file).unzip();
        let now = service.now();
        let details =
            edit.applied_to(old.as_ref(), kind, facts, (club.time_zone.today(now), now))?;
        let item = edited.filter(|_| old.as_ref() == Some(&details)).unwrap_or(ContentItem {
            content_id,
            club_id: club.club_id,
            kind,
            details: Uuid::now_v7(),
            file: new_file.as_ref().map(|_| Uuid::now_v7()).or_else(|| edited?.file),
        });
        Ok(Self { edited, result: Stored { item, details }, new_file })
    }

    pub fn expected(&self) -> ContentResult {
        match self.edited {
            None => ContentResult::Created,
            Some(old) if old == self.result.item => ContentResult::Unchanged,
            Some(_) => ContentResult::Updated,
        }
    }

    /// The records go first, so that no event ever points to nothing. Returns the new version too.
    pub async fn save(&self, context: &Context) -> Result<(ContentResult, u64)> {
        let Stored { item, details } = &self.result;
        if let Some((file, bytes)) = item.file.zip(self.new_file.as_ref()) {
            let record = Record { key: key(file), value: bytes.to_vec(), expires_at: None };
            context.records().put_record(record).await?;
        }
        if self.expected() != ContentResult::Unchanged {
            context.records().put(key(item.details), details).await?;
        }
        let command = Command::Save { edited: self.edited, result: *item };
        let outcome = context.execute::<Content>(&item.content_id, command).await;
        // After an outage the command may have been stored, and then its records must stay.
        if outcome.as_ref().map_or_else(|error| !error.is_outage(), |outcome| outcome.replayed) {
            discard(context, &item.records_not_in(self.edited.as_ref())).await?;
        }
        let outcome = outcome?;
        let result = match outcome.events.first() {
            Some(ContentEvent::ContentPublished(_)) => ContentResult::Created,
            Some(_) => ContentResult::Updated,
            None => ContentResult::Unchanged,
        };
        Ok((result, outcome.version))
    }
}
