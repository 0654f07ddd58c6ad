//! One club's day. A member plays in one club only, so every possible clash lies in one stream.

use std::collections::HashMap;

use anyhow::Result;
use deuce_contracts::{
    BookingId, Slot,
    court::{BookingState, ScheduleEvent},
};
use deuce_kernel::Envelope;
use uuid::Uuid;

use crate::{
    Promise::{self, NoDoubleBooking},
    facts::{Case, Fact, Facts},
};

/// A court or a player, and its id.
type Holder = (&'static str, Uuid);

#[derive(Default)]
pub struct Schedule {
    taken: HashMap<Holder, Vec<(BookingId, Slot)>>,
    live: HashMap<BookingId, Vec<Holder>>,
}

impl Schedule {
    /// A clash counts even if one of the two was cancelled later.
    pub fn add(
        &mut self,
        envelope: &Envelope,
        event: &ScheduleEvent,
        facts: &mut Facts,
    ) -> Result<Vec<(Promise, String)>> {
        if let ScheduleEvent::SessionWithdrawn(_) = event {
            return Ok(vec![]);
        }
        let (booking, mut faults) = (event.data(), vec![]);
        let (id, slot) = (booking.booking_id, booking.slot);
        for holder in self.live.remove(&id).unwrap_or_default() {
            self.taken.entry(holder).or_default().retain(|(other, _)| *other != id);
        }
        if matches!(booking.state, BookingState::Pending | BookingState::Confirmed) {
            if envelope.subject != format!("{}:{}", booking.club_id, slot.date) {
                faults
                    .push((NoDoubleBooking, format!("booking {id} is in another day's schedule")));
            }
            let players = booking.players.iter().map(|player| ("player", player.0));
            let holders: Vec<_> =
                players.chain(booking.court_id.map(|it| ("court", it.0))).collect();
            for &(kind, holder) in &holders {
                let taken = self.taken.entry((kind, holder)).or_default();
                if let Some((other, _)) = taken.iter().find(|(_, other)| other.overlaps(&slot)) {
                    let clash =
                        format!("{kind} {holder} is in bookings {other} and {id} at {slot}");
                    faults.push((NoDoubleBooking, clash));
                }
                taken.push((id, slot));
            }
            self.live.insert(id, holders);
        }
        facts.add(Case::Booking(id), envelope.time, Fact::Booking(booking.into()))?;
        Ok(faults)
    }
}
