//! What the wallet service publishes for other services.

use deuce_kernel::events;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{BookingId, ClubId, Day, Reason, court::Share};

events! {
    /// The fee of one booking. The subject is the booking's id.
    pub enum FeeEvent of "wallet" / "fee", each with Fee {
        /// Every share is held. The court service is to confirm the booking.
        FeesHeld,
        /// The player named in `reason` cannot pay. The court service is to reject the booking.
        FeesRefused,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fee {
    pub booking_id: BookingId,
    pub club_id: ClubId,
    /// The booking's date, which locates its schedule.
    pub date: Day,
    pub shares: Vec<Share>,
    /// Its code is `insufficient_funds`. If the owner cannot pay, it names the owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}
