//! What one player is told about one game.

use deuce_contracts::{
    BookingId, ClubId, MemberId, Money, Name, Reason, RequestId, Slot,
    court::{Booking, ScheduleEvent},
    ids,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

ids! { NotificationId, }

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum NoticeKind {
    /// A partner request got its players and a court.
    Matched,
    /// A court was booked directly.
    Booked,
    /// A place came from the waiting list.
    WaitingList,
    Reminder,
    Cancelled,
    /// Cancelled, and the player's share goes back to their wallet.
    Refunded,
}

impl NoticeKind {
    pub const CONFIRMATIONS: [Self; 3] = [Self::Matched, Self::Booked, Self::WaitingList];
    pub const ALL: [Self; 6] = [
        Self::Matched,
        Self::Booked,
        Self::WaitingList,
        Self::Reminder,
        Self::Cancelled,
        Self::Refunded,
    ];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub notification_id: NotificationId,
    pub kind: NoticeKind,
    pub member_id: MemberId,
    pub club_id: ClubId,
    pub booking_id: BookingId,
    pub partner_request_id: Option<RequestId>,
    #[serde(flatten)]
    pub slot: Slot,
    pub court_name: Option<Name>,
    pub players: Vec<MemberId>,
    /// This player's part of the fee.
    pub share: Option<Money>,
    /// Why it was cancelled.
    pub reason: Option<Reason>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

impl Notice {
    /// They follow the booking and not the requests, of which an automatic match has two.
    pub fn all_of(event: &ScheduleEvent, at: Timestamp) -> Vec<Self> {
        let kind = match event {
            ScheduleEvent::SessionCreateSucceeded(booking) => match booking.partner_request_id {
                Some(_) => NoticeKind::Matched,
                None if booking.from_waiting_list => NoticeKind::WaitingList,
                None => NoticeKind::Booked,
            },
            ScheduleEvent::SessionCancelled(_) => NoticeKind::Cancelled,
            _ => return vec![],
        };
        Self::for_each_player(event.data(), kind, at)
    }

    /// Each gets the same id however often it is made.
    pub fn for_each_player(booking: &Booking, kind: NoticeKind, at: Timestamp) -> Vec<Self> {
        let notice = |&member_id: &MemberId| {
            let share = booking.shares.iter().find(|share| share.member_id == member_id);
            let is_refund = kind == NoticeKind::Cancelled && booking.refund && share.is_some();
            let name = format!("{member_id}/{kind:?}");
            Self {
                notification_id: Uuid::new_v5(&booking.booking_id.0, name.as_bytes()).into(),
                kind: if is_refund { NoticeKind::Refunded } else { kind },
                member_id,
                club_id: booking.club_id,
                booking_id: booking.booking_id,
                partner_request_id: booking.partner_request_id,
                slot: booking.slot,
                court_name: booking.court_name.clone(),
                players: booking.players.clone(),
                share: share.map(|share| share.amount),
                reason: booking.reason.clone(),
                created_at: at,
            }
        };
        booking.players.iter().map(notice).collect()
    }

    pub fn other_players(&self) -> Vec<MemberId> {
        self.players.iter().copied().filter(|player| *player != self.member_id).collect()
    }
}
