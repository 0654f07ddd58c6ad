use deuce_contracts::{
    Money,
    wallet::{AccountChange, AccountEvent, AccountPurpose as Purpose, PastEntry},
};
use deuce_kernel::Envelope;
use deuce_runtime::Row;
use jiff::Timestamp;

use crate::views::{WalletApproval, WalletEntry, WalletEntryKind as Kind, WalletFigures};

pub fn account_rows(envelope: &Envelope, event: AccountEvent) -> Vec<Row> {
    let change = event.data();
    let AccountChange { member_id, club_id, .. } = *change;
    let mut rows = vec![Row::new("accounts", member_id).document(&WalletFigures::after(change))];

    let entries = if event.is_booked() { entries(change, envelope.time) } else { vec![] };
    rows.extend(entries.iter().enumerate().map(|(line, entry)| {
        let id = format!("{member_id}/{:012}/{line:04}", envelope.version);
        Row::new("entries", &id)
            .set("member_id", member_id)
            .set("club_id", club_id)
            .set("moment", moment(envelope.time) + &id)
            .set("amount", entry.amount)
            .document(entry)
    }));
    rows.extend(WalletApproval::after(&event).map(|approval| {
        Row::new("approvals", approval.approval_id)
            .set("club_id", club_id)
            .set("state", approval.state)
            .set("moment", moment(approval.requested_at) + &approval.approval_id.to_string())
            .document(&approval)
    }));
    rows
}

/// Text that sorts by time. A row's id follows it, to make it unique.
pub fn moment(time: Timestamp) -> String {
    format!("{:015}", time.as_millisecond().max(0))
}

fn entries(change: &AccountChange, booked_at: Timestamp) -> Vec<WalletEntry> {
    let entry = |inward, outward| WalletEntry {
        member_id: change.member_id,
        kind: if change.amount < Money::ZERO { outward } else { inward },
        amount: change.amount.get(),
        balance: change.balance.get(),
        booked_at,
        original_date: None,
        booking_id: None,
        transfer_id: None,
        counterparty: None,
        requested_by: None,
        approved_by: None,
        note_id: None,
        note: None,
    };
    match &change.purpose {
        Purpose::Booking { booking_id } => {
            vec![WalletEntry { booking_id: Some(*booking_id), ..entry(Kind::Refund, Kind::Fee) }]
        }
        Purpose::Transfer { transfer_id, counterparty, .. } => vec![WalletEntry {
            transfer_id: Some(*transfer_id),
            counterparty: Some(*counterparty),
            ..entry(Kind::TransferIn, Kind::TransferOut)
        }],
        Purpose::Adjustment(adjustment) => {
            let whole = WalletEntry {
                requested_by: Some(adjustment.requested_by),
                approved_by: adjustment.decided_by,
                note_id: adjustment.note_id,
                ..entry(Kind::Credit, Kind::Debit)
            };
            match &adjustment.past_entries {
                Some(past) => itemised(whole, past),
                None => vec![whole],
            }
        }
        Purpose::CreditLine { .. } => vec![],
    }
}

/// Splits an opening balance into the imported lines and what was there before them.
fn itemised(whole: WalletEntry, past: &[PastEntry]) -> Vec<WalletEntry> {
    let listed: i64 = past.iter().map(|line| line.amount.get()).sum();
    let (amount, mut balance) = (whole.amount - listed, whole.balance - listed);
    let first = WalletEntry { kind: Kind::BroughtForward, amount, balance, ..whole.clone() };
    let lines = past.iter().map(|line| {
        balance += line.amount.get();
        WalletEntry {
            kind: Kind::Imported,
            amount: line.amount.get(),
            balance,
            original_date: Some(line.date),
            note_id: line.note_id,
            ..whole.clone()
        }
    });
    [first].into_iter().chain(lines).collect()
}
