use deuce_contracts::{
    court::{RulesEvent, ScheduleEvent},
    partner_request::{PartnerRequest, RequestEvent},
};
use deuce_kernel::Envelope;
use deuce_runtime::Row;
use serde::{Deserialize, Serialize};

use crate::domain::{Game, due_at};

/// The document of a row of `requests`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub version: u64,
    pub request: PartnerRequest,
}

impl Listed {
    pub fn sort_key(&self) -> String {
        format!("{} {}", self.request.shown_slot(), self.request.partner_request_id)
    }
}

pub fn request_rows(envelope: &Envelope, event: RequestEvent) -> Vec<Row> {
    let listed = Listed { version: envelope.version, request: event.data().clone() };
    let (request, id) = (&listed.request, &envelope.subject);
    let row = |id, member_id, club_id, due_at: Option<i64>| {
        Row::new("requests", id)
            .set("member_id", member_id)
            .set("club_id", club_id)
            .set("due_at", due_at)
            .set("state", request.state)
            .set("sort_key", listed.sort_key())
            .document(&listed)
    };
    let due_at = due_at(request, envelope.time).map(|due| due.as_millisecond());
    let mut rows = vec![row(id.clone(), Some(request.owner), Some(request.club_id), due_at)];

    let taken = request.seats.iter().map(|seat| (seat.member_id, Some(seat.member_id)));
    let seats = taken.chain(request.left.map(|member| (member, None)));
    rows.extend(seats.map(|(member, holder)| row(format!("{id}/{member}"), holder, None, None)));
    rows
}

pub fn rules_row(_: &Envelope, event: RulesEvent) -> Vec<Row> {
    vec![Row::new("request_rules", event.data().club_id).document(&event.data().rules)]
}

pub fn game_rows(_: &Envelope, event: ScheduleEvent) -> Vec<Row> {
    let (booking, is_on) = match &event {
        ScheduleEvent::SessionCreateSucceeded(booking) => (booking, true),
        ScheduleEvent::SessionCancelled(booking) => (booking, false),
        _ => return vec![],
    };
    let (booking_id, slot) = (booking.booking_id, booking.slot);
    let row = |&player| {
        Row::new("request_games", format!("{booking_id}/{player}"))
            .set("member_id", is_on.then_some(player))
            .set("day", slot.date)
            .document(&Game { player, booking_id, slot })
    };
    booking.players.iter().map(row).collect()
}
