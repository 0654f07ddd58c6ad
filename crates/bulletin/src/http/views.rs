//! Content as the API shows it.

use deuce_contracts::{ClubId, Day, Name};
use deuce_runtime::http::API_ROOT;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    content::{ContentResult, Stored},
    domain::{
        content::{ContentId, ContentKind},
        details::{Details, PlainText},
        file::FileFacts,
    },
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContentView {
    content_id: ContentId,
    club_id: ClubId,
    kind: ContentKind,
    external_id: Option<Name>,
    title: Name,
    body: Option<PlainText>,
    tags: Vec<TagView>,
    date: Day,
    /// The document, the image, or the thumbnail of news.
    file: Option<FileView>,
    /// What a write did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<ContentResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct TagView {
    content_id: ContentId,
    title: Name,
}

#[derive(Serialize, ToSchema)]
struct FileView {
    #[serde(flatten)]
    facts: FileFacts,
    /// Where to get it, with a token.
    path: String,
}

impl ContentView {
    /// A tag that is not among `known_tags` has been deleted, and is left out.
    pub fn new(Stored { item, details }: Stored, known_tags: &[Stored]) -> Self {
        let Details { external_id, title, body, tags, date, file, .. } = details;
        let tags = known_tags.iter().filter(|tag| tags.contains(&tag.item.content_id));
        let view = |tag: &Stored| TagView {
            content_id: tag.item.content_id,
            title: tag.details.title.clone(),
        };
        let path = format!("{API_ROOT}/content/{}/file", item.content_id);
        Self {
            content_id: item.content_id,
            club_id: item.club_id,
            kind: item.kind,
            external_id,
            title,
            body,
            tags: tags.map(view).collect(),
            date,
            file: file.map(|facts| FileView { facts, path }),
            result: None,
        }
    }
}
