//! What the court service publishes for other services.

use deuce_kernel::events;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{BookingId, ClubId, CourtId, MemberId, Money, Name, Reason, RequestId, Slot};

events! {
    pub enum RulesEvent of "court" / "rules", each with ClubRules {
        /// A manager changed the club's booking rules.
        RulesChanged,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClubRules {
    pub club_id: ClubId,
    pub rules: Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    /// Bookings start and end on multiples of this, counted from midnight.
    pub slot_minutes: u16,
    pub min_duration_minutes: Option<u16>,
    pub max_duration_minutes: Option<u16>,
    /// How many days ahead a member may book.
    pub advance_days: u16,
    /// A player who cancels later than this before the start gets no refund.
    pub cancel_deadline_hours: u16,
    /// How many bookings that have not ended a member may play in.
    pub max_active_bookings: Option<u16>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            slot_minutes: 30,
            min_duration_minutes: None,
            max_duration_minutes: None,
            advance_days: 60,
            cancel_deadline_hours: 0,
            max_active_bookings: None,
        }
    }
}

events! {
    /// The subject is the request's id.
    pub enum WindowCheckEvent of "court" / "window-check", each with WindowCheck {
        /// A court is free somewhere in the request's window. None is held.
        RequestInitiateSucceeded,
        /// The window cannot be played.
        RequestInitiateFailed,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WindowCheck {
    pub partner_request_id: RequestId,
    pub attempt: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

events! {
    /// One club's day. Of two events about one booking, the higher version is the later.
    pub enum ScheduleEvent of "court" / "schedule", each with Booking {
        /// A court is held. The wallet service is to hold `shares`, which are not empty.
        SessionReserved,
        /// The booking is confirmed. The wallet service is to capture `shares`.
        SessionCreateSucceeded,
        /// The booking was never confirmed, and holds nothing. Held shares are to be released.
        SessionCreateFailed,
        /// The booking was given up. Its shares go back if `refund` is set, or else to the club.
        SessionCancelled,
        /// A withdrawal came before its order, which is to fail. No other service need act.
        SessionWithdrawn,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Booking {
    pub booking_id: BookingId,
    pub club_id: ClubId,
    /// Set when a partner request ordered the booking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partner_request_id: Option<RequestId>,
    /// Set when a waiting-list entry was served. The booking then has that entry's id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_waiting_list: bool,
    #[schema(value_type = String, format = DateTime)]
    pub ordered_at: Timestamp,
    /// The owner comes first.
    pub players: Vec<MemberId>,
    pub guests: u8,
    pub state: BookingState,
    /// The booked time, or the time asked for if no court was found.
    pub slot: Slot,
    pub court_id: Option<CourtId>,
    /// As it was when the booking was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub court_name: Option<Name>,
    /// Who pays what. Each member appears once, and never with zero.
    pub shares: Vec<Share>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Of a cancelled booking: whether the players get their shares back.
    pub refund: bool,
    /// Of a rejected booking: whether the owner could still get a court in the request's window.
    pub window_playable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum BookingState {
    Pending,
    Confirmed,
    Rejected,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    pub member_id: MemberId,
    pub amount: Money,
}
