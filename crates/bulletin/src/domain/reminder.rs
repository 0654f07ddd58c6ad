//! The one reminder of a game.

use deuce_contracts::{BookingId, Zone, court::Booking};
use deuce_kernel::{Aggregate, Decision, events};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub const LEAD: SignedDuration = SignedDuration::from_hours(2);

events! {
    /// The subject is the booking's id.
    pub enum ReminderEvent of "bulletin" / "reminder", each with Booking {
        /// The game starts within two hours.
        PlayersReminded,
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reminder {
    given: bool,
}

/// Those who booked at short notice have only just been told.
pub fn is_due(booking: &Booking, zone: &Zone, now: Timestamp) -> bool {
    let start = booking.slot.starts_at(zone);
    booking.ordered_at < start - LEAD && (start - LEAD..start).contains(&now)
}

impl Aggregate for Reminder {
    type Id = BookingId;
    type Command = (Booking, Zone);
    type Event = ReminderEvent;

    fn decide(&self, (booking, zone): &Self::Command, now: Timestamp) -> Decision<ReminderEvent> {
        let reminded = || ReminderEvent::PlayersReminded(booking.clone());
        Ok(Vec::from_iter((!self.given && is_due(booking, zone, now)).then(reminded)))
    }

    fn evolve(&mut self, _: &ReminderEvent) {
        self.given = true;
    }
}
