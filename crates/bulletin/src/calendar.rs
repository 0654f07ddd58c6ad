//! A member's games as an iCalendar feed. Calendar apps cannot sign in, so its address holds a
//! secret, `member.secret.ics`, of which only a digest is stored.

use deuce_contracts::{MemberId, court::Booking, member::Club};
use deuce_runtime::{Result, Service, digest, random_secret};
use icalendar::{Calendar, Component, Event, EventLike, EventStatus, Property};
use jiff::Timestamp;

use crate::inbox;

fn key(member: MemberId) -> String {
    inbox::key(member, "calendar")
}

/// Makes the feed's file name, and so revokes the one before.
pub async fn open(service: &Service, member: MemberId) -> Result<String> {
    let name = format!("{member}.{}.ics", random_secret());
    service.records().put(key(member), &digest(&[name.as_bytes()])).await.map(|()| name)
}

pub async fn is_open(service: &Service, member: MemberId) -> Result<bool> {
    Ok(service.records().get_bytes(key(member)).await?.is_some())
}

pub async fn revoke(service: &Service, member: MemberId) -> Result<()> {
    service.records().delete(key(member)).await
}

pub async fn owner_of(service: &Service, name: &str) -> Result<Option<MemberId>> {
    let member = name.split_once('.').and_then(|(member, _)| member.parse().ok());
    let Some(member) = member.map(MemberId) else { return Ok(None) };
    let expected: Option<String> = service.records().get(key(member)).await?;
    Ok((expected == Some(digest(&[name.as_bytes()]))).then_some(member))
}

/// It names no player, because feeds are fetched and kept by other people's servers.
pub fn render(club: &Club, games: &[Booking]) -> String {
    let utc = |instant: Timestamp| instant.strftime("%Y%m%dT%H%M%SZ").to_string();
    let mut calendar = Calendar::new();
    calendar.name(&club.name).append_property(Property::new("X-PUBLISHED-TTL", "PT1H"));
    for game in games {
        calendar.push(
            Event::new()
                .uid(&format!("{}@deuce", game.booking_id))
                .summary(&format!("Game on {}", game.court_name.as_deref().unwrap_or("court")))
                .location(&club.name)
                .status(EventStatus::Confirmed)
                .add_property("DTSTAMP", utc(game.ordered_at))
                .add_property("DTSTART", utc(game.slot.starts_at(&club.time_zone)))
                .add_property("DTEND", utc(game.slot.ends_at(&club.time_zone)))
                .done(),
        );
    }
    calendar.to_string()
}
