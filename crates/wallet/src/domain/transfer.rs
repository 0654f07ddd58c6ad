//! A transfer: hold at the sender, credit the receiver, then capture the hold, or release it if the
//! receiver refused. A hold can always be captured, so a credit is never taken back.

use deuce_contracts::{
    Money, Reason,
    wallet::{AccountPurpose as Purpose, Transfer, TransferEvent, TransferId, TransferState},
};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Step,
    account::{self, Action},
    amount,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TransferSaga(pub Option<Transfer>);

pub enum Command {
    Request(Transfer),
    End(Result<(), Reason>),
}

impl TransferSaga {
    pub fn is_pending(&self) -> bool {
        self.pending().is_some()
    }

    fn pending(&self) -> Option<&Transfer> {
        self.0.as_ref().filter(|transfer| transfer.state == TransferState::Pending)
    }
}

impl Aggregate for TransferSaga {
    type Id = TransferId;
    type Command = Command;
    type Event = TransferEvent;

    fn decide(&self, command: &Command, _: Timestamp) -> Decision<TransferEvent> {
        Ok(match (command, self.pending().cloned()) {
            (Command::Request(transfer), _) if self.0.is_none() => {
                amount::positive("amount", transfer.amount)?;
                ensure(transfer.to != transfer.from, || {
                    Refusal::invalid("transfer_to_self", "to must be another member")
                })?;
                vec![TransferEvent::TransferRequested(transfer.clone())]
            }
            (Command::End(Ok(())), Some(transfer)) => {
                let state = TransferState::Completed;
                vec![TransferEvent::TransferCompleted(Transfer { state, ..transfer })]
            }
            (Command::End(Err(reason)), Some(transfer)) => {
                let (state, reason) = (TransferState::Failed, Some(reason.clone()));
                vec![TransferEvent::TransferFailed(Transfer { state, reason, ..transfer })]
            }
            _ => vec![],
        })
    }

    fn evolve(&mut self, event: &TransferEvent) {
        self.0 = Some(event.data().clone());
    }
}

pub fn hold(transfer: &Transfer, daily_limit: Option<Money>) -> Step {
    let amount = transfer.amount;
    step(transfer, Side::Sender, "hold", |purpose| Action::Hold { purpose, amount, daily_limit })
}

pub fn receive(transfer: &Transfer, eligibility: Result<(), Refusal>) -> Step {
    let amount = transfer.amount;
    let action = |purpose| Action::Receive { purpose, amount, eligibility };
    step(transfer, Side::Receiver, "receive", action)
}

pub fn settle(transfer: &Transfer, received: bool) -> Step {
    step(transfer, Side::Sender, "settle", if received { Action::Capture } else { Action::Release })
}

enum Side {
    Sender,
    Receiver,
}

fn step(
    transfer: &Transfer,
    side: Side,
    name: &str,
    action: impl FnOnce(Purpose) -> Action,
) -> Step {
    let Transfer { transfer_id, club_id, from, to, date, .. } = *transfer;
    let (member_id, counterparty) = match side {
        Side::Sender => (from, to),
        Side::Receiver => (to, from),
    };
    let action = action(Purpose::Transfer { transfer_id, counterparty, date });
    let command = account::Command { member_id, club_id, action };
    Step { name: format!("{transfer_id}/{name}"), command }
}

#[cfg(test)]
mod tests {
    use deuce_kernel::scenario::given;

    use super::{Command::*, *};
    use crate::domain::examples::*;

    #[test]
    fn a_transfer_needs_a_positive_amount_and_another_member() {
        given::<TransferSaga>(NOW, [])
            .when(Request(transfer(1, 0)))
            .then_refused("invalid_value")
            .when(Request(transfer(1, -5)))
            .then_refused("invalid_value")
            .when(Request(Transfer { to: ANN, ..transfer(1, 5) }))
            .then_refused("transfer_to_self");
    }

    #[test]
    fn a_transfer_ends_once() {
        let failed = || End(Err(Reason::new("member_locked", "the member is locked")));
        let pending = || given::<TransferSaga>(NOW, [Request(transfer(1, 5))]);
        pending().when(End(Ok(()))).then(&["TransferCompleted"]).when(failed()).then(&[]);
        pending().when(failed()).then(&["TransferFailed"]).when(End(Ok(()))).then(&[]);
    }
}
