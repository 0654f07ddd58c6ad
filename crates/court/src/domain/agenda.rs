//! The bookings that one member plays in, on any day: where the cap on active bookings is kept.
//!
//! Under a cap, a place is claimed here before the schedule is asked. With or without one, each
//! confirmed booking is counted afterwards, so that a cap set later finds them all.

use deuce_contracts::{BookingId, Day, MemberId};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A claim whose booking is never made, as after a crash, lapses by itself.
const CLAIM_LIFETIME: SignedDuration = SignedDuration::from_mins(5);

events! {
    /// The subject is the member's id.
    pub enum AgendaEvent of "court" / "agenda", each with AgendaEntry {
        /// A place under the cap is held for a booking that is about to be made.
        PlaceClaimed,
        /// The booking is confirmed, and counts until it ends.
        PlaceCounted,
        /// The booking no longer counts.
        PlaceReleased,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgendaEntry {
    pub booking_id: BookingId,
    pub date: Day,
    pub stage: AgendaStage,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// When it is forgotten.
    #[schema(value_type = String, format = DateTime)]
    pub until: Timestamp,
}

/// An entry only moves forward, so a release that overtakes its booking is a tombstone.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum AgendaStage {
    Claimed,
    Counted,
    Released,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Agenda(Vec<AgendaEntry>);

#[derive(Clone, Copy, Debug)]
pub enum Command {
    Claim {
        booking_id: BookingId,
        date: Day,
        cap: u16,
    },
    /// The booking got no court. It may be claimed again.
    Unclaim(BookingId),
    Count {
        booking_id: BookingId,
        date: Day,
        until: Timestamp,
    },
    Release {
        booking_id: BookingId,
        date: Day,
        until: Timestamp,
    },
}

impl Aggregate for Agenda {
    type Id = MemberId;
    type Command = Command;
    type Event = AgendaEvent;
    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &Command, now: Timestamp) -> Decision<AgendaEvent> {
        use AgendaStage::*;
        let advance = |booking_id, date, stage, until| {
            let is_news = self.entry(booking_id, now).is_none_or(|known| known.stage < stage);
            let entry = AgendaEntry { booking_id, date, stage, since: now, until };
            (is_news && now < until).then_some(entry)
        };
        let event = match *command {
            Command::Claim { booking_id, date, cap } => {
                let claim = advance(booking_id, date, Claimed, now + CLAIM_LIFETIME);
                ensure(claim.is_none() || self.active(now).count() < cap.into(), || {
                    let rule =
                        format!("the club's cap of {cap} active bookings (maxActiveBookings)");
                    Refusal::conflict("max_active_bookings", format!("a player has reached {rule}"))
                })?;
                claim.map(AgendaEvent::PlaceClaimed)
            }
            Command::Unclaim(id) => {
                let claim = self.entry(id, now).filter(|entry| entry.stage == Claimed);
                let over =
                    claim.map(|it| AgendaEntry { stage: Released, since: now, until: now, ..*it });
                over.map(AgendaEvent::PlaceReleased)
            }
            Command::Count { booking_id, date, until } => {
                advance(booking_id, date, Counted, until).map(AgendaEvent::PlaceCounted)
            }
            Command::Release { booking_id, date, until } => {
                advance(booking_id, date, Released, until).map(AgendaEvent::PlaceReleased)
            }
        };
        Ok(Vec::from_iter(event))
    }

    fn evolve(&mut self, event: &AgendaEvent) {
        let entry = event.data();
        self.0.retain(|other| other.booking_id != entry.booking_id);
        self.0.push(*entry);
        self.0.retain(|any| entry.since < any.until);
    }
}

impl Agenda {
    /// Those that count towards the cap.
    pub fn active(&self, now: Timestamp) -> impl Iterator<Item = &AgendaEntry> {
        self.0.iter().filter(move |it| it.stage != AgendaStage::Released && now < it.until)
    }

    fn entry(&self, id: BookingId, now: Timestamp) -> Option<&AgendaEntry> {
        self.0.iter().find(|entry| entry.booking_id == id && now < entry.until)
    }
}
