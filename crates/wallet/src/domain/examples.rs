//! Values that the domain's tests share.

use deuce_contracts::{
    ClubId, MemberId, Money,
    wallet::{Adjustment, AdjustmentId, Transfer, TransferId, TransferState, WalletPolicy},
};
use jiff::Timestamp;

use super::account::{Action, Command};

pub const NOW: Timestamp = Timestamp::UNIX_EPOCH;
pub const CLUB: ClubId = ClubId::numbered(1);
pub const ANN: MemberId = MemberId::numbered(0);
pub const BEN: MemberId = MemberId::numbered(1);
pub const MANAGER: MemberId = MemberId::numbered(8);
pub const TREASURER: MemberId = MemberId::numbered(9);

pub fn money(units: i32) -> Money {
    Money::minor_units(units)
}

pub fn ann(action: Action) -> Command {
    Command { member_id: ANN, club_id: CLUB, action }
}

pub fn adjustment(number: u128) -> Adjustment {
    Adjustment {
        adjustment_id: AdjustmentId::numbered(number),
        requested_by: MANAGER,
        requested_at: NOW,
        decided_by: None,
        note_id: None,
        past_entries: None,
    }
}

pub fn adjust(amount: i32) -> Command {
    let policy = WalletPolicy::default();
    ann(Action::Adjust { adjustment: adjustment(0), amount: money(amount), policy })
}

pub fn transfer(number: u128, amount: i32) -> Transfer {
    Transfer {
        transfer_id: TransferId::numbered(number),
        club_id: CLUB,
        from: ANN,
        to: BEN,
        amount: money(amount),
        date: "2027-07-06".parse().unwrap(),
        state: TransferState::Pending,
        reason: None,
    }
}
