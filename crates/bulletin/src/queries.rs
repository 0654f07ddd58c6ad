use std::collections::HashMap;

use deuce_contracts::{
    BookingId, ClubId, Day, MemberId, Name, Zone,
    court::{Booking, ScheduleEvent},
    member::Club,
};
use deuce_kernel::Event;
use deuce_runtime::{
    Order, Reads, Result, Select, Service,
    http::{List, Page},
};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    content::Stored,
    domain::{
        content::{ContentEvent, ContentId, ContentKind},
        letter::{LetterEvent, LetterId},
        notice::{Notice, NoticeKind, NotificationId},
        reminder::ReminderEvent,
    },
    inbox::Inbox,
    projection::{sortable, wall_clock},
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

fn notices_in(inbox: &Inbox, columns: &'static str) -> Select {
    Select::new(columns, "notices")
        .filter("member_id = ? AND sort_key > ?", (inbox.member, sortable(inbox.since)))
        .any_of("kind", &inbox.kinds)
}

async fn read_games(service: &Service) -> Result<Reads> {
    service.read_only(&[ScheduleEvent::TOPIC, ReminderEvent::TOPIC]).await
}

pub async fn notices(service: &Service, inbox: &Inbox, page: &Page) -> Result<List<Notice>> {
    let select = notices_in(inbox, "document");
    read_games(service).await?.page(select, Order::Descending("sort_key"), page).await
}

pub async fn unread(service: &Service, inbox: &Inbox) -> Result<Vec<NotificationId>> {
    let shown = read_games(service).await?.rows(notices_in(inbox, "id")).await?;
    Ok(shown.into_iter().map(|(id,)| id).filter(|id| !inbox.is_read(*id)).collect())
}

/// A member's confirmed games from that day on: the latest 1,000.
pub async fn games_of(service: &Service, member: MemberId, from: Day) -> Result<Vec<Booking>> {
    let select = Select::new("g.document", "notices n JOIN games g ON g.id = n.booking_id")
        .filter("n.member_id = ? AND g.starts >= ?", (member, from))
        .any_of("n.kind", &NoticeKind::CONFIRMATIONS)
        .ending("ORDER BY n.sort_key DESC LIMIT 1000");
    read_games(service).await?.documents(select).await
}

pub async fn is_cancelled(service: &Service, game: BookingId) -> Result<bool> {
    let select = Select::documents("games").filter("id = ? AND starts IS NULL", game);
    Ok(read_games(service).await?.document::<Booking>(select).await?.is_some())
}

pub async fn zones_of_clubs(reads: &Reads) -> Result<HashMap<ClubId, Zone>> {
    let clubs: Vec<Club> = reads.documents(Select::documents("directory_clubs")).await?;
    Ok(clubs.into_iter().map(|club| (club.club_id, club.time_zone)).collect())
}

/// The games of any club that would start between the two instants if it were in this zone.
pub async fn games_to_remind_of(
    reads: &Reads,
    zone: &Zone,
    from: Timestamp,
    to: Timestamp,
) -> Result<Vec<Booking>> {
    let window = [from, to].map(|instant| wall_clock(zone.wall_clock(instant)));
    let select = Select::documents("games")
        .filter("starts >= ? AND starts <= ?", window)
        .only("NOT EXISTS (SELECT 1 FROM reminders WHERE reminders.id = games.id)");
    reads.documents(select).await
}

/// The first few, oldest first.
pub async fn letters_due(service: &Service) -> Result<Vec<(LetterId, MemberId)>> {
    let select = Select::new("id, member_id", "letters")
        .filter("due_at <= ?", service.now().as_millisecond())
        .ending("ORDER BY due_at LIMIT 32");
    service.read_only(&[LetterEvent::TOPIC]).await?.rows(select).await
}
