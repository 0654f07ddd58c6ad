//! What the partner-request service publishes.

use deuce_kernel::events;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{BookingId, ClubId, CourtId, Day, MemberId, Reason, RequestId, Slot, member::Level};

events! {
    pub enum RequestEvent of "partner-request" / "request", each with PartnerRequest {
        /// A window was posted or changed. The court service is to check it.
        RequestInitiated,
        /// The request is on offer. A `reason` says why a change was refused.
        RequestOpened,
        /// A player took a seat, and more are free.
        RequestJoined,
        /// A player gave up their seat.
        RequestLeft,
        /// The request is held for a match, whose oldest request orders the booking.
        RequestMatched,
        /// The players are found. The court service is to book `order`.
        RequestAcceptPending,
        /// A court is booked and paid for.
        RequestAccepted,
        /// The booking failed, and the request is on offer again.
        RequestRevertPending,
        /// The request has ended.
        RequestCancelled,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartnerRequest {
    pub partner_request_id: RequestId,
    pub club_id: ClubId,
    pub owner: MemberId,
    pub state: RequestState,
    /// When the owner can play.
    pub window: Slot,
    pub duration_minutes: u16,
    /// The owner named the duration, so whoever accepts cannot choose another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fixed_duration: bool,
    #[schema(value_type = String, format = DateTime)]
    pub posted_at: Timestamp,
    /// The last moment at which the game could start.
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
    /// What to fall back to, while a change is being checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<RequestTiming>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wishes: RequestWishes,
    /// Those who accepted, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seats: Vec<RequestSeat>,
    /// Whose seat this event frees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<MemberId>,
    /// The match that the request is in or, in `RequestRevertPending`, has just come out of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched: Option<RequestMatch>,
    /// The matches for this window that could not be booked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_matches: Vec<BookingId>,
    /// Counts the windows sent for checking, so that a late answer is recognised.
    pub attempt: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The booking asked for, or made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<BookingOrder>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub booked: Option<Booked>,
    /// A booking that is no longer wanted. The court service acts on it in an event of any type,
    /// even before it has seen the order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawal: Option<Withdrawal>,
}

impl PartnerRequest {
    /// The owner and those who accepted.
    pub fn party(&self) -> Vec<MemberId> {
        [self.owner].into_iter().chain(self.seats.iter().map(|seat| seat.member_id)).collect()
    }

    /// The party, and those of the requests that it is matched with.
    pub fn players(&self) -> Vec<MemberId> {
        self.current_match().map_or_else(|| self.party(), |matched| matched.order.players.clone())
    }

    /// The booked time, or else the window.
    pub fn shown_slot(&self) -> Slot {
        self.booked.as_ref().map_or(self.window, |booked| booked.slot)
    }

    pub fn current_match(&self) -> Option<&RequestMatch> {
        self.matched.as_ref().filter(|_| self.state != RequestState::Open)
    }

    /// The booking asked for or made, by this request or by its match.
    pub fn booking_id(&self) -> Option<BookingId> {
        let of_match = self.current_match().map(|matched| &matched.order);
        self.order.as_ref().or(of_match).map(|order| order.booking_id)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestTiming {
    pub window: Slot,
    pub duration_minutes: u16,
    pub fixed_duration: bool,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

/// What game the owner wants, and with whom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RequestWishes {
    #[serde(skip_serializing_if = "is_default")]
    pub doubles: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub auto_match: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub min_level: Option<Level>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_level: Option<Level>,
    #[serde(skip_serializing_if = "is_default")]
    pub favourites_only: bool,
}

impl RequestWishes {
    pub fn players(&self) -> usize {
        if self.doubles { 4 } else { 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestSeat {
    pub member_id: MemberId,
    #[schema(value_type = String, format = DateTime)]
    pub taken_at: Timestamp,
}

/// Requests that are to share one booking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestMatch {
    /// As they were when they were matched, the oldest first.
    pub requests: Vec<RequestVersion>,
    pub order: BookingOrder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestVersion {
    pub partner_request_id: RequestId,
    pub version: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RequestState {
    Initiated,
    Open,
    AcceptPending,
    Accepted,
    Cancelled,
}

/// Asks for the earliest slot of `durationMinutes` inside `within`, on any court.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BookingOrder {
    /// New for every attempt, so that a late answer to an abandoned one is recognised.
    pub booking_id: BookingId,
    /// The owner comes first.
    pub players: Vec<MemberId>,
    pub within: Slot,
    pub duration_minutes: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Booked {
    pub court_id: CourtId,
    pub slot: Slot,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Withdrawal {
    pub booking_id: BookingId,
    pub date: Day,
    /// Set when a player gave up a booking that they knew to be made. Only then does the club's
    /// cancellation deadline apply, as of the event's time.
    pub by_player: Option<MemberId>,
    pub reason: Reason,
}
