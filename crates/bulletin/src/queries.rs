use deuce_contracts::{ClubId, Name};
use deuce_kernel::Event;
use deuce_runtime::{
    Order, Result, Select, Service,
    http::{List, Page},
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    content::Stored,
    domain::content::{ContentEvent, ContentId, ContentKind},
};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ContentFilter {
    /// Only what has this tag.
    tag: Option<ContentId>,
    external_id: Option<Name>,
}

pub async fn content(
    service: &Service,
    (club, kind): (ClubId, ContentKind),
    filter: ContentFilter,
    page: &Page,
) -> Result<List<Stored>> {
    let select = Select::documents("content")
        .filter("club_id = ? AND kind = ?", (club, kind))
        .filter_some("id = ?", filter.external_id.map(|id| ContentId::external(club, kind, &id)))
        .filter_some("tags LIKE ?", filter.tag.map(|tag| format!("%{tag}%")));
    let order = if kind == ContentKind::News { Order::Descending } else { Order::Ascending };
    service.read_only(&[ContentEvent::TOPIC]).await?.page(select, order("sort_key"), page).await
}

/// Those of the ids that are tags of the club, by title.
pub async fn tags(service: &Service, club: ClubId, ids: &[ContentId]) -> Result<Vec<Stored>> {
    if ids.is_empty() {
        return Ok(vec![]);
    }
    let select = Select::documents("content")
        .filter("club_id = ? AND kind = ?", (club, ContentKind::Tag))
        .any_of("id", ids)
        .ending("ORDER BY sort_key");
    service.read_only(&[ContentEvent::TOPIC]).await?.documents(select).await
}
