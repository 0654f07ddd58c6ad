//! One member's account: each event's figures must follow from those before and its amount.

use std::collections::HashSet;

use anyhow::Result;
use deuce_contracts::wallet::{AccountEvent, AccountPurpose, AdjustmentId};
use deuce_kernel::Envelope;

use crate::{
    Promise::{self, MoneyConserved},
    facts::{Case, Fact, Facts, Movement, Step},
};

#[derive(Default)]
pub struct Account {
    balance: i64,
    held: i64,
    adjustments: HashSet<AdjustmentId>,
}

impl Account {
    pub fn add(
        &mut self,
        envelope: &Envelope,
        event: &AccountEvent,
        facts: &mut Facts,
    ) -> Result<Vec<(Promise, String)>> {
        use AccountEvent::*;
        let (change, mut faults) = (event.data(), vec![]);
        let amount = change.amount.get();
        let step = match event {
            AmountHeld(_) => Some((Step::Held, -amount)),
            HoldReleased(_) => Some((Step::Released, amount)),
            FeeCaptured(_) | TransferSent(_) => Some((Step::Taken, -amount)),
            FeeRefunded(_) | TransferReceived(_) => Some((Step::Given, amount)),
            _ => None,
        };
        let balance = self.balance + if event.is_booked() { amount } else { 0 };
        let held = match step {
            Some((Step::Held, size)) => self.held + size,
            Some((Step::Released | Step::Taken, size)) => self.held - size,
            _ => self.held,
        };
        (self.balance, self.held) = (change.balance.get(), change.held.get());
        for (figure, stated, due) in [("balance", self.balance, balance), ("held", self.held, held)]
        {
            if stated != due {
                faults.push(format!("{figure} is {stated}, but the amounts make it {due}"));
            }
        }
        if matches!(event, AmountHeld(_)) && self.held > self.balance + change.credit_line.get() {
            faults.push("more is held than the balance and the credit line cover".to_owned());
        }

        let case = match &change.purpose {
            AccountPurpose::Booking { booking_id } => Some(Case::Booking(*booking_id)),
            AccountPurpose::Transfer { transfer_id, .. } => Some(Case::Transfer(*transfer_id)),
            AccountPurpose::Adjustment(adjustment) => {
                if event.is_booked() && !self.adjustments.insert(adjustment.adjustment_id) {
                    faults.push(format!("adjustment {} is booked twice", adjustment.adjustment_id));
                }
                None
            }
            AccountPurpose::CreditLine { .. } => None,
        };
        match (case, step) {
            (Some(case), Some((step, amount))) => {
                let movement = Movement { member: change.member_id, step, amount };
                facts.add(case, envelope.time, Fact::Movement(movement))?;
            }
            (None, None) => {}
            _ => faults.push("its purpose does not fit its type".to_owned()),
        }
        Ok(faults.into_iter().map(|fault| (MoneyConserved, fault)).collect())
    }
}
