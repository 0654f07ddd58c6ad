use deuce_runtime::{Result, Row, Service};

use crate::{
    content::{self, Stored},
    domain::content::{ContentEvent, ContentKind},
};

pub async fn content_row(service: Service, event: ContentEvent) -> Result<Vec<Row>> {
    let item = event.data().item;
    let details = match event {
        ContentEvent::ContentRemoved(_) => None,
        _ => match content::details_of(&service, &item).await? {
            // The event that made this record obsolete brings the row.
            None => return Ok(vec![]),
            details => details,
        },
    };
    let order = details.as_ref().map(|details| match item.kind {
        ContentKind::News => {
            format!("{} {:015}", details.date, details.created_at.as_millisecond())
        }
        _ => details.title.to_lowercase(),
    });
    let row = Row::new("content", item.content_id)
        .set("club_id", item.club_id)
        .set("kind", details.as_ref().map(|_| item.kind))
        .set("sort_key", order.map(|order| format!("{order} {}", item.content_id)))
        .set("tags", details.as_ref().map(|details| &details.tags))
        .document(&details.map(|details| Stored { item, details }));
    Ok(vec![row])
}
