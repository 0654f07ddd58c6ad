//! Who sees which events live: money is its owner's and the managers' business.

use deuce_contracts::wallet::{AccountEvent, TransferEvent};
use deuce_kernel::Envelope;
use deuce_runtime::observe::{Audience, Circle};

pub fn account(_: &Envelope, event: AccountEvent) -> Audience {
    let change = event.data();
    // The member hears of an adjustment once it is made.
    let is_undecided =
        matches!(event, AccountEvent::AdjustmentProposed(_) | AccountEvent::AdjustmentRejected(_));
    let owner = (!is_undecided).then_some(Circle::Member(change.member_id.0));
    Audience::default().show(owner.into_iter().chain([Circle::Managers(change.club_id.0)]), change)
}

/// The receiver sees the money arrive, and nothing of an attempt that failed.
pub fn transfer(_: &Envelope, event: TransferEvent) -> Audience {
    let transfer = event.data();
    let concerned = [Circle::Member(transfer.from.0), Circle::Managers(transfer.club_id.0)];
    Audience::default().show(concerned, transfer)
}
