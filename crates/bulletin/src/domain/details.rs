//! The text of an item, and how an edit changes it.

use deuce_contracts::{Day, Name, checked_text};
use deuce_kernel::{Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    content::{ContentId, ContentKind},
    file::FileFacts,
};

const MOST_TAGS: usize = 20;

checked_text!(
    PlainText,
    "plain text of up to 20,000 characters",
    example = "We open in May.",
    |text| {
        let text = text.trim().replace("\r\n", "\n");
        let is_plain = !text.contains(|sign: char| sign.is_control() && !"\n\t".contains(sign));
        (is_plain && text.chars().count() <= 20_000).then_some(text)
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub external_id: Option<Name>,
    pub title: Name,
    pub body: Option<PlainText>,
    pub tags: Vec<ContentId>,
    pub date: Day,
    pub file: Option<FileFacts>,
    pub created_at: Timestamp,
}

/// A field that is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentEdit {
    /// The club's own name for it. A second call with the same one updates the item.
    pub external_id: Option<Name>,
    /// Needed for a new tag or news. Otherwise the file's name, unless given.
    #[serde(alias = "name")]
    pub title: Option<Name>,
    pub body: Option<PlainText>,
    /// Up to 20 of the club's tags. In a form, repeat the field; an empty one clears them.
    pub tags: Option<Vec<ContentId>>,
    /// The date that it shows and that news is sorted by; today unless given.
    pub date: Option<Day>,
}

impl ContentEdit {
    pub fn applied_to(
        self,
        old: Option<&Details>,
        kind: ContentKind,
        file: Option<FileFacts>,
        (today, now): (Day, Timestamp),
    ) -> Result<Details, Refusal> {
        let file = file.or_else(|| old?.file.clone());
        check_file(kind, file.as_ref())?;
        let file_name = file.as_ref().filter(|_| kind != ContentKind::News).map(|file| &file.name);
        let title = self.title.or_else(|| old.map(|old| &old.title).or(file_name).cloned());
        let mut tags = self.tags.or_else(|| Some(old?.tags.clone())).unwrap_or_default();
        tags.sort();
        tags.dedup();
        ensure(tags.len() <= MOST_TAGS, || {
            Refusal::invalid("invalid_value", format!("tags: expected up to {MOST_TAGS}"))
        })?;
        Ok(Details {
            external_id: old.map_or(self.external_id, |old| old.external_id.clone()),
            title: title.ok_or_else(|| missing("title"))?,
            body: self.body.or_else(|| old?.body.clone()).filter(|body| !body.is_empty()),
            tags,
            date: self.date.or(old.map(|old| old.date)).unwrap_or(today),
            file,
            created_at: old.map_or(now, |old| old.created_at),
        })
    }
}

fn check_file(kind: ContentKind, file: Option<&FileFacts>) -> Result<(), Refusal> {
    match (kind, file) {
        (ContentKind::Document | ContentKind::Image, None) => Err(missing("file")),
        (ContentKind::Tag, Some(_)) => {
            Err(Refusal::invalid("invalid_value", "file: a tag has none"))
        }
        (ContentKind::News | ContentKind::Image, Some(file)) => ensure(file.is_image(), || {
            let expected = "expected a PNG, JPEG, GIF or WebP image of up to 100 megapixels";
            Refusal::invalid("not_an_image", format!("file: {expected}"))
        }),
        _ => Ok(()),
    }
}

fn missing(field: &str) -> Refusal {
    Refusal::malformed("malformed", format!("missing field `{field}`"))
}
