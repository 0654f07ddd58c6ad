//! What the partner-request service publishes.

use deuce_kernel::events;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{BookingId, ClubId, CourtId, Day, MemberId, Reason, RequestId, Slot};

events! {
    pub enum RequestEvent of "partner-request" / "request", each with PartnerRequest {
        /// A window was posted or changed. The court service is to check it.
        RequestInitiated,
        /// The request is on offer.
        RequestOpened,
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
