//! What the wallet service publishes for other services.

use deuce_kernel::events;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{BookingId, ClubId, Day, MemberId, Money, Reason, court::Share, ids};

ids! {
    TransferId,
    AdjustmentId,
    /// Names the erasable record that holds a note's text.
    WalletNoteId,
}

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

events! {
    /// One member's money. The subject is the member's id.
    pub enum AccountEvent of "wallet" / "account", each with AccountChange {
        /// Money is set aside for a fee or a transfer. It is later either taken or released.
        AmountHeld,
        /// Money that was set aside can be spent again.
        HoldReleased,
        /// A held share of a booking's fee went to the club.
        FeeCaptured,
        /// The club gave a share back.
        FeeRefunded,
        /// Held money went to another member.
        TransferSent,
        /// Another member sent money.
        TransferReceived,
        /// A manager credited or debited the account, or brought a balance over.
        BalanceAdjusted,
        /// An adjustment waits for a second manager.
        AdjustmentProposed,
        /// An adjustment that waited was rejected, or withdrawn.
        AdjustmentRejected,
        /// A manager set how far below zero the member may spend.
        CreditLineSet,
    }
}

impl AccountEvent {
    /// Whether its amount is added to the balance. The statement lists these events.
    pub fn is_booked(&self) -> bool {
        matches!(
            self,
            Self::FeeCaptured(_)
                | Self::FeeRefunded(_)
                | Self::TransferSent(_)
                | Self::TransferReceived(_)
                | Self::BalanceAdjusted(_)
        )
    }
}

/// What happened to an account, and its figures afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountChange {
    pub member_id: MemberId,
    pub club_id: ClubId,
    /// Negative when money leaves the account or is set aside.
    pub amount: Money,
    pub purpose: AccountPurpose,
    pub balance: Money,
    /// The part of the balance that is set aside.
    pub held: Money,
    pub credit_line: Money,
}

/// What a change of an account belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum AccountPurpose {
    #[serde(rename_all = "camelCase")]
    Booking {
        booking_id: BookingId,
    },
    #[serde(rename_all = "camelCase")]
    Transfer {
        transfer_id: TransferId,
        counterparty: MemberId,
        date: Day,
    },
    Adjustment(Adjustment),
    CreditLine {
        by: MemberId,
    },
}

/// A manager's credit or debit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Adjustment {
    pub adjustment_id: AdjustmentId,
    pub requested_by: MemberId,
    #[schema(value_type = String, format = DateTime)]
    pub requested_at: Timestamp,
    /// Of one that needed approval: who approved or rejected it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<MemberId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note_id: Option<WalletNoteId>,
    /// Makes it an opening balance: the last lines, if any, that led to it in the former books.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub past_entries: Option<Vec<PastEntry>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastEntry {
    pub date: Day,
    pub amount: Money,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note_id: Option<WalletNoteId>,
}

events! {
    pub enum TransferEvent of "wallet" / "transfer", each with Transfer {
        /// A member asked to send money to another.
        TransferRequested,
        /// The receiver has the money.
        TransferCompleted,
        /// The money stays with the sender.
        TransferFailed,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transfer {
    pub transfer_id: TransferId,
    pub club_id: ClubId,
    pub from: MemberId,
    pub to: MemberId,
    pub amount: Money,
    /// The club's day whose transfer limit it counts towards.
    pub date: Day,
    pub state: TransferState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum TransferState {
    Pending,
    Completed,
    Failed,
}

events! {
    /// The subject is the club's id.
    pub enum WalletPolicyEvent of "wallet" / "policy", each with WalletPolicyChange {
        /// A manager changed the club's limits on money.
        WalletPolicyChanged,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletPolicyChange {
    pub club_id: ClubId,
    pub by: MemberId,
    pub policy: WalletPolicy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletPolicy {
    /// A manual credit or debit of more than this needs a second manager.
    pub approval_above: Option<Money>,
    /// The most that a member may send in one day.
    pub daily_transfer_limit: Option<Money>,
}
