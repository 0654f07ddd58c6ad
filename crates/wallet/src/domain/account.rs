//! One member's money. The state holds only what is unfinished, so it stays small.

use std::collections::BTreeMap;

use deuce_contracts::{
    ClubId, Day, MemberId, Money,
    wallet::{
        AccountChange, AccountEvent, AccountPurpose as Purpose, Adjustment, AdjustmentId,
        WalletPolicy,
    },
};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::amount;

pub const INSUFFICIENT_FUNDS: &str = "insufficient_funds";
const MOST_PROPOSALS: usize = 50;
/// More than one, because a transfer may be carried out after those of a later day.
const TALLIED_DAYS: usize = 7;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub balance: Money,
    pub held: Money,
    pub credit_line: Money,
    holds: Vec<(Purpose, Money)>,
    /// Adjustments that wait for a second manager, with their amounts.
    proposals: Vec<(Adjustment, Money)>,
    /// What was sent, or is being sent, on the latest days with a transfer.
    sent: BTreeMap<Day, i64>,
    /// The balance that was brought over, or that waits for approval.
    opening_balance: Option<Money>,
}

/// An account is never opened, so each command says whose it is.
#[derive(Clone, Debug)]
pub struct Command {
    pub member_id: MemberId,
    pub club_id: ClubId,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Hold {
        purpose: Purpose,
        amount: Money,
        daily_limit: Option<Money>,
    },
    Capture(Purpose),
    Release(Purpose),
    Refund {
        purpose: Purpose,
        amount: Money,
    },
    /// `eligibility` says whether the member may be sent money at all.
    Receive {
        purpose: Purpose,
        amount: Money,
        eligibility: Result<(), Refusal>,
    },
    /// A credit, or with a negative amount a debit.
    Adjust {
        adjustment: Adjustment,
        amount: Money,
        policy: WalletPolicy,
    },
    Approve {
        id: AdjustmentId,
        by: MemberId,
    },
    Reject {
        id: AdjustmentId,
        by: MemberId,
    },
    SetCreditLine {
        amount: Money,
        by: MemberId,
    },
}

type Kind = fn(AccountChange) -> AccountEvent;

impl Aggregate for Account {
    type Id = MemberId;
    type Command = Command;
    type Event = AccountEvent;

    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &Command, _: Timestamp) -> Decision<AccountEvent> {
        use AccountEvent::*;
        let happen =
            |kind: Kind, amount, purpose: &Purpose| self.happen(command, kind, amount, purpose);
        match &command.action {
            Action::Hold { purpose, amount, daily_limit } => {
                self.check_daily_limit(purpose, *amount, *daily_limit)?;
                self.check_funds(*amount)?;
                happen(AmountHeld, -*amount, purpose)
            }
            Action::Capture(purpose) => {
                let is_fee = matches!(purpose, Purpose::Booking { .. });
                let kind = if is_fee { FeeCaptured } else { TransferSent };
                happen(kind, -self.held_for(purpose)?, purpose)
            }
            Action::Release(purpose) => happen(HoldReleased, self.held_for(purpose)?, purpose),
            Action::Refund { purpose, amount } => happen(FeeRefunded, *amount, purpose),
            Action::Receive { purpose, amount, eligibility } => {
                eligibility.clone()?;
                self.check_room(*amount)?;
                happen(TransferReceived, *amount, purpose)
            }
            Action::Adjust { adjustment, amount, policy } => {
                if let (true, Some(opened)) = (is_opening(adjustment), self.opening_balance) {
                    return ensure(opened == *amount, already_imported).map(|()| vec![]);
                }
                self.check_adjustment(adjustment, *amount)?;
                let purpose = Purpose::Adjustment(adjustment.clone());
                if policy.approval_above.is_none_or(|limit| (-limit..=limit).contains(amount)) {
                    return happen(BalanceAdjusted, *amount, &purpose);
                }
                ensure(self.proposals.len() < MOST_PROPOSALS, || {
                    let detail = format!("{MOST_PROPOSALS} adjustments already wait for approval");
                    Refusal::conflict("too_many_approvals", detail)
                })?;
                happen(AdjustmentProposed, *amount, &purpose)
            }
            Action::Approve { id, by } => {
                let (adjustment, amount) = self.decided(*id, *by)?;
                ensure(adjustment.requested_by != *by, || {
                    Refusal::forbidden("second_manager_needed", "another manager must approve this")
                })?;
                self.check_adjustment(&adjustment, amount)?;
                happen(BalanceAdjusted, amount, &Purpose::Adjustment(adjustment))
            }
            Action::Reject { id, by } => {
                let (adjustment, amount) = self.decided(*id, *by)?;
                happen(AdjustmentRejected, amount, &Purpose::Adjustment(adjustment))
            }
            Action::SetCreditLine { amount, .. } if *amount == self.credit_line => Ok(vec![]),
            Action::SetCreditLine { amount, by } => {
                happen(CreditLineSet, *amount, &Purpose::CreditLine { by: *by })
            }
        }
    }

    fn evolve(&mut self, event: &AccountEvent) {
        use AccountEvent::*;
        let AccountChange { amount, purpose, balance, held, credit_line, .. } = event.data();
        (self.balance, self.held, self.credit_line) = (*balance, *held, *credit_line);

        match event {
            AmountHeld(_) => self.holds.push((purpose.clone(), -*amount)),
            _ => self.holds.retain(|(held_for, _)| held_for != purpose),
        }
        match (purpose, event) {
            (Purpose::Transfer { date, .. }, AmountHeld(_) | HoldReleased(_)) => {
                *self.sent.entry(*date).or_default() -= amount.get();
                if self.sent.len() > TALLIED_DAYS {
                    self.sent.pop_first();
                }
            }
            (Purpose::Adjustment(adjustment), _) => {
                self.proposals.retain(|(it, _)| it.adjustment_id != adjustment.adjustment_id);
                if let AdjustmentProposed(_) = event {
                    self.proposals.push((adjustment.clone(), *amount));
                }
                if is_opening(adjustment) {
                    let stands = !matches!(event, AdjustmentRejected(_));
                    self.opening_balance = stands.then_some(*amount);
                }
            }
            _ => {}
        }
    }
}

impl Account {
    pub fn held_for(&self, purpose: &Purpose) -> Result<Money, Refusal> {
        let hold = self.holds.iter().find(|(held_for, _)| held_for == purpose);
        let none = || Refusal::conflict("nothing_held", "no money is set aside for this");
        hold.map(|(_, amount)| *amount).ok_or_else(none)
    }

    /// The event of this kind, with the figures that it leads to.
    fn happen(
        &self,
        command: &Command,
        kind: Kind,
        amount: Money,
        purpose: &Purpose,
    ) -> Decision<AccountEvent> {
        use AccountEvent::*;
        let mut change = AccountChange {
            member_id: command.member_id,
            club_id: command.club_id,
            amount,
            purpose: purpose.clone(),
            balance: self.balance,
            held: self.held,
            credit_line: self.credit_line,
        };
        let event = kind(change.clone());
        let plus = |figure: Money, amount| figure.checked_add(amount).ok_or_else(too_large);
        if event.is_booked() {
            change.balance = plus(self.balance, amount)?;
        }
        match event {
            AmountHeld(_) | HoldReleased(_) => change.held = plus(self.held, -amount)?,
            FeeCaptured(_) | TransferSent(_) => change.held = plus(self.held, amount)?,
            CreditLineSet(_) => change.credit_line = amount,
            _ => {}
        }
        Ok(vec![kind(change)])
    }

    /// The detail gives no figures, because the other players of a booking see it.
    fn check_funds(&self, amount: Money) -> Result<(), Refusal> {
        ensure(amount.get() <= available(self.balance, self.held, self.credit_line), || {
            let detail = "the wallet's balance and credit line do not cover the amount";
            Refusal::conflict(INSUFFICIENT_FUNDS, detail)
        })
    }

    fn check_room(&self, amount: Money) -> Result<(), Refusal> {
        ensure(self.balance.get() + amount.get() <= amount::LARGEST, too_large)
    }

    fn check_daily_limit(
        &self,
        purpose: &Purpose,
        amount: Money,
        limit: Option<Money>,
    ) -> Result<(), Refusal> {
        let (Purpose::Transfer { date, .. }, Some(limit)) = (purpose, limit) else { return Ok(()) };
        ensure(self.sent.get(date).unwrap_or(&0) + amount.get() <= limit.get(), || {
            let rule = format!("{} minor units a day (dailyTransferLimit)", limit.get());
            Refusal::conflict("daily_transfer_limit", format!("a member may send at most {rule}"))
        })
    }

    /// A debt that is brought over exists already, so it needs no funds.
    fn check_adjustment(&self, adjustment: &Adjustment, amount: Money) -> Result<(), Refusal> {
        if amount < Money::ZERO && !is_opening(adjustment) {
            self.check_funds(-amount)
        } else {
            self.check_room(amount)
        }
    }

    fn decided(&self, id: AdjustmentId, by: MemberId) -> Result<(Adjustment, Money), Refusal> {
        let proposal = self.proposals.iter().find(|(it, _)| it.adjustment_id == id);
        let gone = || Refusal::conflict("already_decided", "this no longer waits for approval");
        let (adjustment, amount) = proposal.cloned().ok_or_else(gone)?;
        Ok((Adjustment { decided_by: Some(by), ..adjustment }, amount))
    }
}

/// What a member can spend.
pub fn available(balance: Money, held: Money, credit_line: Money) -> i64 {
    balance.get() - held.get() + credit_line.get()
}

fn is_opening(adjustment: &Adjustment) -> bool {
    adjustment.past_entries.is_some()
}

fn already_imported() -> Refusal {
    let detail = "a different opening balance was imported; correct it with a credit or a debit";
    Refusal::conflict("already_imported", detail)
}

fn too_large() -> Refusal {
    let detail = format!("a balance can be at most {} minor units", amount::LARGEST);
    Refusal::conflict("balance_too_large", detail)
}

#[cfg(test)]
mod tests;
