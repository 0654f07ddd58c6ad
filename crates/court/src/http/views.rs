//! The answers that several routes give.

use deuce_contracts::{
    BookingId, ClubId, CourtId, MemberId, Name, RequestId, Slot,
    court::{Booking, BookingState, Share},
    member::Club,
};
use deuce_directory::Caller;
use deuce_runtime::http::Reply;
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::facility::FacilityEvent;

/// A booking as its players and the club's managers see it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BookingView {
    booking_id: BookingId,
    club_id: ClubId,
    state: BookingState,
    /// The code of why it was rejected or cancelled.
    reason: Option<String>,
    reason_detail: Option<String>,
    #[serde(flatten)]
    slot: Slot,
    court_id: Option<CourtId>,
    court_name: Option<Name>,
    owner: MemberId,
    /// The owner comes first.
    players: Vec<MemberId>,
    guests: u8,
    shares: Vec<Share>,
    /// Of a cancelled booking: whether the players get their shares back.
    refund: bool,
    partner_request_id: Option<RequestId>,
    from_waiting_list: bool,
}

impl From<Booking> for BookingView {
    fn from(booking: Booking) -> Self {
        let (reason, reason_detail) = booking.reason.map(|it| (it.code, it.detail)).unzip();
        Self {
            booking_id: booking.booking_id,
            club_id: booking.club_id,
            state: booking.state,
            reason,
            reason_detail,
            slot: booking.slot,
            court_id: booking.court_id,
            court_name: booking.court_name,
            owner: booking.players[0],
            players: booking.players,
            guests: booking.guests,
            shares: booking.shares,
            refund: booking.refund,
            partner_request_id: booking.partner_request_id,
            from_waiting_list: booking.from_waiting_list,
        }
    }
}

/// A booking as everyone in the club sees it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScheduledBooking {
    booking_id: BookingId,
    court_id: Option<CourtId>,
    #[serde(flatten)]
    slot: Slot,
    state: BookingState,
    /// Only for its players and the club's managers.
    #[serde(skip_serializing_if = "Option::is_none")]
    players: Option<Vec<MemberId>>,
}

impl ScheduledBooking {
    pub fn new(booking: &Booking, caller: &Caller, club: &Club) -> Self {
        let players = is_concerned(caller, booking, club).then(|| booking.players.clone());
        Self { players, ..Self::without_players(booking) }
    }

    pub fn without_players(booking: &Booking) -> Self {
        let Booking { booking_id, court_id, slot, state, .. } = *booking;
        Self { booking_id, court_id, slot, state, players: None }
    }
}

pub fn is_concerned(caller: &Caller, booking: &Booking, club: &Club) -> bool {
    booking.players.contains(&caller.id) || caller.manages(club)
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FacilityChange {
    Created,
    Updated,
    Unchanged,
}

impl FacilityChange {
    pub fn of(events: &[FacilityEvent]) -> Self {
        use FacilityEvent::*;
        match events {
            [] => Self::Unchanged,
            [CourtAdded(_) | CategoryAdded(_) | BlockAdded(_)] => Self::Created,
            _ => Self::Updated,
        }
    }
}

/// Something that a manager saved, and what that changed.
#[derive(Serialize, ToSchema)]
pub struct FacilitySaved<T> {
    #[serde(flatten)]
    pub saved: T,
    pub change: FacilityChange,
}

impl<T> FacilitySaved<T> {
    pub fn reply(self, version: u64) -> Reply<Self> {
        let is_new = self.change == FacilityChange::Created;
        if is_new { Reply::created(self) } else { Reply::ok(self) }.version(version)
    }
}
