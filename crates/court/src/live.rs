//! Who sees which events live. Nobody is shown more than a GET would tell them.

use deuce_contracts::{
    ClubId, MemberId,
    court::{RulesEvent, ScheduleEvent},
};
use deuce_kernel::Envelope;
use deuce_runtime::observe::{Audience, Circle};
use serde_json::json;

use crate::{
    domain::{facility::FacilityEvent, waiting_list::WaitingListEvent},
    http::{BookingView, ScheduledBooking},
};

pub fn booking(_: &Envelope, event: ScheduleEvent) -> Audience {
    if matches!(event, ScheduleEvent::SessionWithdrawn(_)) {
        return Audience::default();
    }
    let booking = event.data();
    // One that never had a court changes nobody else's schedule.
    let club = booking.court_id.map(|_| Circle::Club(booking.club_id.0));
    Audience::default()
        .show(concerned(booking.club_id, &booking.players), BookingView::from(booking.clone()))
        .show(club, ScheduledBooking::without_players(booking))
}

pub fn waiting_entry(_: &Envelope, event: WaitingListEvent) -> Audience {
    let entry = event.data();
    Audience::default().show(concerned(entry.club_id, &entry.players), entry)
}

pub fn rules(_: &Envelope, event: RulesEvent) -> Audience {
    Audience::default().show([Circle::Club(event.data().club_id.0)], event.data())
}

/// Only says that the club's grid has changed.
pub fn facility(envelope: &Envelope, _: FacilityEvent) -> Audience {
    let club = envelope.subject.parse().ok();
    Audience::default().show(club.map(Circle::Club), json!({"clubId": club}))
}

fn concerned(club: ClubId, players: &[MemberId]) -> impl Iterator<Item = Circle> {
    players.iter().map(|player| Circle::Member(player.0)).chain([Circle::Managers(club.0)])
}
