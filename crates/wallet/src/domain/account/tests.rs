use deuce_contracts::wallet::Transfer;
use deuce_kernel::scenario::{Scenario, given};

use super::*;
use crate::domain::{examples::*, transfer as saga};

const FOUR_EYES: WalletPolicy =
    WalletPolicy { approval_above: Some(Money::minor_units(100)), daily_transfer_limit: None };

fn account(history: impl IntoIterator<Item = Command>) -> Scenario<Account> {
    given(NOW, history)
}

fn figures(scenario: &Scenario<Account>) -> (i64, i64) {
    (scenario.state.balance.get(), scenario.state.held.get())
}

fn hold(transfer: &Transfer) -> Command {
    saga::hold(transfer, Some(money(500))).command
}

fn propose(number: u128, amount: i32) -> Command {
    ann(Action::Adjust { adjustment: adjustment(number), amount: money(amount), policy: FOUR_EYES })
}

fn open(amount: i32) -> Command {
    let adjustment = Adjustment { past_entries: Some(vec![]), ..adjustment(1) };
    ann(Action::Adjust { adjustment, amount: money(amount), policy: FOUR_EYES })
}

fn approve(by: MemberId) -> Command {
    ann(Action::Approve { id: AdjustmentId::numbered(1), by })
}

fn reject(by: MemberId) -> Command {
    ann(Action::Reject { id: AdjustmentId::numbered(1), by })
}

#[test]
fn a_debit_may_reach_the_credit_line_but_not_pass_it() {
    let overdrawn = account([adjust(599)])
        .when(adjust(-600))
        .then_refused("insufficient_funds")
        .when(ann(Action::SetCreditLine { amount: money(1), by: MANAGER }))
        .when(adjust(-600))
        .then(&["BalanceAdjusted"]);
    assert_eq!(figures(&overdrawn), (-1, 0));
    overdrawn.when(adjust(-1)).then_refused("insufficient_funds");
}

#[test]
fn held_money_stays_in_the_balance_but_cannot_be_spent() {
    let held = account([adjust(500), hold(&transfer(1, 300))]);
    assert_eq!(figures(&held), (500, 300));
    held.when(adjust(-201)).then_refused("insufficient_funds");
}

#[test]
fn a_hold_is_either_captured_or_released() {
    let held = || account([adjust(500), hold(&transfer(1, 300))]);
    let settle = |received| saga::settle(&transfer(1, 300), received).command;
    let sent = held().when(settle(true)).then(&["TransferSent"]).when(settle(false));
    assert_eq!(figures(&sent.then_refused("nothing_held")), (200, 0));
    let kept = held().when(settle(false)).then(&["HoldReleased"]).when(settle(true));
    assert_eq!(figures(&kept.then_refused("nothing_held")), (500, 0));
}

#[test]
fn the_daily_limit_counts_the_days_transfers_that_did_not_fail() {
    let first = transfer(1, 300);
    let tomorrow = Transfer { date: first.date.plus_days(1), ..transfer(2, 500) };
    account([adjust(9_000), hold(&first), hold(&tomorrow)])
        .when(hold(&transfer(3, 201)))
        .then_refused("daily_transfer_limit")
        .when(saga::settle(&first, false).command)
        .when(hold(&transfer(4, 500)))
        .then(&["AmountHeld"])
        .when(saga::settle(&transfer(4, 500), true).command)
        .when(hold(&transfer(5, 1)))
        .then_refused("daily_transfer_limit");
}

#[test]
fn a_full_account_takes_no_more() {
    let (amount, policy) = (amount::LARGEST.try_into().unwrap(), WalletPolicy::default());
    account([ann(Action::Adjust { adjustment: adjustment(0), amount, policy })])
        .when(adjust(1))
        .then_refused("balance_too_large")
        .when(saga::receive(&transfer(1, 1), Ok(())).command)
        .then_refused("balance_too_large");
}

#[test]
fn above_the_policys_amount_a_second_manager_approves_once() {
    let approved = account([propose(0, 100)])
        .when(propose(1, 101))
        .then(&["AdjustmentProposed"])
        .when(approve(MANAGER))
        .then_refused("second_manager_needed")
        .when(approve(TREASURER))
        .then(&["BalanceAdjusted"])
        .when(approve(TREASURER))
        .then_refused("already_decided");
    assert_eq!(figures(&approved), (201, 0));
}

#[test]
fn a_debit_is_checked_again_when_it_is_approved() {
    account([adjust(200), propose(1, -200), adjust(-1)])
        .when(approve(TREASURER))
        .then_refused("insufficient_funds")
        .when(reject(TREASURER))
        .then(&["AdjustmentRejected"])
        .when(approve(TREASURER))
        .then_refused("already_decided");
}

#[test]
fn only_so_many_adjustments_can_wait() {
    account((0..MOST_PROPOSALS as u128).map(|number| propose(number, 101)))
        .when(propose(999, 101))
        .then_refused("too_many_approvals");
}

#[test]
fn an_opening_balance_is_booked_once_and_may_be_a_debt() {
    let again = account([open(-70)]).when(open(-70)).then(&[]).when(open(30));
    assert_eq!(figures(&again.then_refused("already_imported")), (-70, 0));
}

#[test]
fn a_large_opening_balance_waits_for_approval_and_can_be_replaced_if_rejected() {
    let corrected = account([open(9_000)])
        .then(&["AdjustmentProposed"])
        .when(open(9_000))
        .then(&[])
        .when(reject(TREASURER))
        .when(open(-900))
        .when(approve(TREASURER))
        .when(open(-900))
        .then(&[]);
    assert_eq!(figures(&corrected), (-900, 0));
}

#[test]
fn a_long_history_leaves_a_small_state_that_a_snapshot_keeps() {
    let transfers = (0..1_000).flat_map(|day| {
        let date = transfer(0, 1).date.plus_days(day);
        let transfer = Transfer { date, ..transfer(day as u128, 1) };
        [adjust(1), hold(&transfer), saga::settle(&transfer, true).command]
    });
    let state = account(transfers.chain([adjust(5), hold(&transfer(0, 1)), open(500)])).state;
    let snapshot = serde_json::to_string(&state).unwrap();
    assert!(snapshot.len() < 1_000, "{snapshot}");
    assert_eq!(serde_json::from_str::<Account>(&snapshot).unwrap(), state);
}
