//! What the tables hold and callers see.

use deuce_contracts::{
    BookingId, Currency, Day, MemberId, Money, Note,
    wallet::{AccountChange, AccountEvent, AccountPurpose, AdjustmentId, TransferId, WalletNoteId},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{domain::account::available, notes::Noted};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletFigures {
    pub member_id: MemberId,
    pub balance: Money,
    /// The part of the balance that is set aside for fees and transfers under way.
    pub held: Money,
    /// How far below zero the member may spend.
    pub credit_line: Money,
}

impl WalletFigures {
    pub fn unused(member_id: MemberId) -> Self {
        Self { member_id, balance: Money::ZERO, held: Money::ZERO, credit_line: Money::ZERO }
    }

    pub fn after(change: &AccountChange) -> Self {
        let AccountChange { member_id, balance, held, credit_line, .. } = *change;
        Self { member_id, balance, held, credit_line }
    }

    pub fn in_currency(self, currency: &Currency) -> Wallet {
        let available = available(self.balance, self.held, self.credit_line).max(0);
        Wallet { figures: self, available, currency: currency.clone() }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Wallet {
    #[serde(flatten)]
    figures: WalletFigures,
    /// What the member can spend.
    available: i64,
    currency: Currency,
}

/// A line of a statement.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletEntry {
    pub member_id: MemberId,
    pub kind: WalletEntryKind,
    /// Negative when money left the account.
    pub amount: i64,
    /// The balance after this entry.
    pub balance: i64,
    #[schema(value_type = String, format = DateTime)]
    pub booked_at: Timestamp,
    /// Of an imported line: its date in the former books.
    pub original_date: Option<Day>,
    pub booking_id: Option<BookingId>,
    pub transfer_id: Option<TransferId>,
    /// The other member of a transfer.
    pub counterparty: Option<MemberId>,
    pub requested_by: Option<MemberId>,
    pub approved_by: Option<MemberId>,
    pub note_id: Option<WalletNoteId>,
    /// Null once the member is erased.
    pub note: Option<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WalletEntryKind {
    Credit,
    Debit,
    Fee,
    Refund,
    TransferIn,
    TransferOut,
    /// The balance in the former books, before the first imported line.
    BroughtForward,
    Imported,
}

/// A credit, debit or opening balance that needs, or needed, a second manager.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletApproval {
    pub approval_id: AdjustmentId,
    pub state: WalletApprovalState,
    pub member_id: MemberId,
    /// Negative for a debit or a debt.
    pub amount: Money,
    pub is_opening_balance: bool,
    pub requested_by: MemberId,
    #[schema(value_type = String, format = DateTime)]
    pub requested_at: Timestamp,
    pub decided_by: Option<MemberId>,
    pub note_id: Option<WalletNoteId>,
    pub note: Option<Note>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum WalletApprovalState {
    #[default]
    Pending,
    Approved,
    Rejected,
}

impl WalletApproval {
    /// The approval that this event asks for or decides, if any.
    pub fn after(event: &AccountEvent) -> Option<Self> {
        let change = event.data();
        let AccountPurpose::Adjustment(adjustment) = &change.purpose else { return None };
        let state = match event {
            AccountEvent::AdjustmentProposed(_) => WalletApprovalState::Pending,
            AccountEvent::AdjustmentRejected(_) => WalletApprovalState::Rejected,
            _ => adjustment.decided_by.map(|_| WalletApprovalState::Approved)?,
        };
        Some(Self {
            approval_id: adjustment.adjustment_id,
            state,
            member_id: change.member_id,
            amount: change.amount,
            is_opening_balance: adjustment.past_entries.is_some(),
            requested_by: adjustment.requested_by,
            requested_at: adjustment.requested_at,
            decided_by: adjustment.decided_by,
            note_id: adjustment.note_id,
            note: None,
        })
    }
}

impl Noted for WalletEntry {
    fn note(&mut self) -> (MemberId, Option<WalletNoteId>, &mut Option<Note>) {
        (self.member_id, self.note_id, &mut self.note)
    }
}

impl Noted for WalletApproval {
    fn note(&mut self) -> (MemberId, Option<WalletNoteId>, &mut Option<Note>) {
        (self.member_id, self.note_id, &mut self.note)
    }
}
