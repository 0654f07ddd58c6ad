//! A tag, a piece of news, a document or an image. Its text and its file are in records, which
//! never change: an edit points to new ones, and the event lists those that it made obsolete.

use deuce_contracts::{ClubId, Name, ids};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

ids! { ContentId, }

impl ContentId {
    /// Derived, so that an upsert needs no look-up and two at once cannot make two items.
    pub fn external(club: ClubId, kind: ContentKind, external_id: &Name) -> Self {
        Self(Uuid::new_v5(&club.0, format!("{kind:?}/{external_id}").as_bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ContentKind {
    Tag,
    News,
    Document,
    Image,
}

events! {
    pub enum ContentEvent of "bulletin" / "content", each with ContentChange {
        /// A manager added a tag, news, a document or an image.
        ContentPublished,
        /// Its text or its file changed.
        ContentChanged,
        /// It was deleted.
        ContentRemoved,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ContentChange {
    #[serde(flatten)]
    pub item: ContentItem,
    /// The records that nothing points to any more.
    pub obsolete: Vec<Uuid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentItem {
    pub content_id: ContentId,
    pub club_id: ClubId,
    pub kind: ContentKind,
    /// Names the record that holds the text.
    pub details: Uuid,
    /// Names the record that holds the file.
    pub file: Option<Uuid>,
}

impl ContentItem {
    pub fn records_not_in(&self, other: Option<&Self>) -> Vec<Uuid> {
        let records = |item: &Self| item.file.into_iter().chain([item.details]);
        let kept: Vec<_> = other.into_iter().flat_map(records).collect();
        records(self).filter(|record| !kept.contains(record)).collect()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub item: Option<ContentItem>,
    /// Outlasts the item, so that a repeated deletion can still be authorised.
    pub club_id: Option<ClubId>,
}

pub enum Command {
    Save { edited: Option<ContentItem>, result: ContentItem },
    Remove,
}

impl Aggregate for Content {
    type Id = ContentId;
    type Command = Command;
    type Event = ContentEvent;

    fn decide(&self, command: &Command, _: Timestamp) -> Decision<ContentEvent> {
        let event = match *command {
            Command::Save { edited, result: item } => {
                ensure(edited == self.item, || {
                    Refusal::conflict("lost_race", "it was changed at the same moment; try again")
                })?;
                match edited {
                    None => Some(ContentEvent::ContentPublished(ContentChange {
                        item,
                        obsolete: vec![],
                    })),
                    Some(old) if old == item => None,
                    Some(old) => {
                        let obsolete = old.records_not_in(Some(&item));
                        Some(ContentEvent::ContentChanged(ContentChange { item, obsolete }))
                    }
                }
            }
            Command::Remove => self.item.map(|item| {
                let obsolete = item.records_not_in(None);
                ContentEvent::ContentRemoved(ContentChange { item, obsolete })
            }),
        };
        Ok(Vec::from_iter(event))
    }

    fn evolve(&mut self, event: &ContentEvent) {
        self.club_id = Some(event.data().item.club_id);
        self.item =
            (!matches!(event, ContentEvent::ContentRemoved(_))).then_some(event.data().item);
    }
}
