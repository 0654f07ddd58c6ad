//! Who sees which events live. Every other notification is a court event that its players see.

use deuce_kernel::Envelope;
use deuce_runtime::observe::{Audience, Circle};
use serde_json::json;

use crate::domain::{content::ContentEvent, reminder::ReminderEvent};

pub fn reminder(_: &Envelope, event: ReminderEvent) -> Audience {
    let game = event.data();
    let players = game.players.iter().map(|player| Circle::Member(player.0));
    let mut shown = json!(game.slot);
    shown["bookingId"] = json!(game.booking_id);
    shown["courtId"] = json!(game.court_id);
    Audience::default().show(players, shown)
}

pub fn content(_: &Envelope, event: ContentEvent) -> Audience {
    let item = event.data().item;
    let shown = json!({"contentId": item.content_id, "clubId": item.club_id, "kind": item.kind});
    Audience::default().show([Circle::Club(item.club_id.0)], shown)
}
