//! The rules across services. Too much is wrong at once; too little only when it is overdue.

use std::collections::BTreeSet;

use deuce_contracts::{
    MemberId,
    court::BookingState,
    partner_request::RequestState,
    wallet::{Transfer, TransferState},
};
use jiff::Timestamp;

use crate::{
    Promise::{self, *},
    Report,
    facts::{Case, Fact, Movement, Step, Terms},
};

pub fn check(
    case: Case,
    facts: &[(Timestamp, Fact)],
    overdue_before: Timestamp,
    report: &mut Report,
) {
    let (mut terms, mut transfer, mut orders, mut movements) = (None, None, vec![], vec![]);
    for (_, fact) in facts {
        match fact {
            Fact::Booking(latest) => terms = Some(latest),
            Fact::Transfer(latest) => transfer = Some(latest),
            Fact::Order(request, state) => orders.push((*request, *state)),
            Fact::Movement(movement) => movements.push(*movement),
        }
    }
    let since = facts.iter().map(|(time, _)| *time).max().unwrap_or_default();
    let mut saga = Saga { case, movements, since, overdue: since < overdue_before, report };

    let state = terms.map(|terms| terms.state);
    for (request, _) in orders.iter().filter(|(_, state)| *state == RequestState::Accepted) {
        match state {
            Some(BookingState::Confirmed) => {}
            Some(BookingState::Cancelled) if !saga.overdue => {}
            _ => saga
                .fault(SagasEnd, format!("it is not confirmed, but request {request} is ACCEPTED")),
        }
    }
    let is_wanted = orders.iter().any(|(_, state)| *state != RequestState::Cancelled);
    match (terms, transfer) {
        (Some(terms), _) => saga.booking(terms, is_wanted),
        (_, Some(transfer)) => saga.transfer(transfer),
        _ if saga.movements.is_empty() => {}
        _ => saga.fault(MoneyConserved, "money was moved for it, but it does not exist"),
    }
}

struct Saga<'a> {
    case: Case,
    movements: Vec<Movement>,
    /// When it last moved.
    since: Timestamp,
    overdue: bool,
    report: &'a mut Report,
}

/// What may have happened to one member's money, as the saga stands.
struct Part {
    member: MemberId,
    amount: i64,
    may_be_taken: bool,
    may_be_given: bool,
}

impl Saga<'_> {
    fn booking(&mut self, terms: &Terms, is_wanted: bool) {
        use BookingState::*;
        let is_refunded = terms.state == Cancelled && terms.refund;
        let was_confirmed = matches!(terms.state, Confirmed | Cancelled);
        let parts = terms.shares.iter().map(|share| Part {
            member: share.member_id,
            amount: share.amount.get(),
            may_be_taken: was_confirmed,
            may_be_given: is_refunded && self.count(share.member_id, Step::Taken) > 0,
        });
        let parts: Vec<_> = parts.collect();
        self.check_movements(FeesOnce, &parts);
        if !self.has_ended_by_now(terms.state == Pending) {
            return;
        }
        if let Some(request) = terms.request.filter(|_| terms.state == Confirmed && !is_wanted) {
            self.fault(NothingLeftHeld, format!("it holds a court that request {request} gave up"));
        }
        for Part { member, may_be_given, .. } in parts {
            if was_confirmed && !is_refunded && self.count(member, Step::Taken) == 0 {
                self.fault(FeesOnce, format!("the share of {member} was never taken"));
            }
            if may_be_given && self.count(member, Step::Given) == 0 {
                self.fault(FeesOnce, format!("the share of {member} was never refunded"));
            }
        }
    }

    fn transfer(&mut self, transfer: &Transfer) {
        let Transfer { from, to, state, .. } = *transfer;
        let (sent, received) = (self.count(from, Step::Taken), self.count(to, Step::Given));
        let is_covered = self.count(from, Step::Held) > self.count(from, Step::Released);
        let (amount, goes_ahead) = (transfer.amount.get(), state != TransferState::Failed);
        let parts = [
            Part { member: from, amount, may_be_taken: received > 0, may_be_given: false },
            Part {
                member: to,
                amount,
                may_be_taken: false,
                may_be_given: goes_ahead && is_covered,
            },
        ];
        self.check_movements(MoneyConserved, &parts);
        if state == TransferState::Completed && (sent == 0 || received == 0) {
            self.fault(MoneyConserved, "it is COMPLETED, but was not both sent and received");
        }
        self.has_ended_by_now(state == TransferState::Pending);
    }

    fn check_movements(&mut self, promise: Promise, parts: &[Part]) {
        for Movement { member, step, amount } in self.movements.clone() {
            let part = parts.iter().find(|part| part.member == member);
            let (count, holds) = (self.count(member, step), self.count(member, Step::Held));
            let fault = match (part, step) {
                (None, _) => "who has no part in it".to_owned(),
                _ if count > 1 => format!("one of {count} times"),
                (Some(part), _) if part.amount != amount => format!("instead of {}", part.amount),
                (Some(Part { may_be_taken: false, .. }), Step::Taken)
                | (Some(Part { may_be_given: false, .. }), Step::Given) => {
                    "without cause".to_owned()
                }
                (_, Step::Taken | Step::Released) if self.settlements(member) > holds => {
                    "but was not held".to_owned()
                }
                _ => continue,
            };
            let moved = match step {
                Step::Held => "held from",
                Step::Released => "released to",
                Step::Taken => "taken from",
                Step::Given => "paid to",
            };
            self.fault(promise, format!("{amount} was {moved} {member}, {fault}"));
        }
    }

    /// Whether everything that follows from its end has had the time to happen.
    fn has_ended_by_now(&mut self, is_pending: bool) -> bool {
        if self.overdue && is_pending {
            self.fault(SagasEnd, format!("it has been PENDING since {:.0}", self.since));
        } else if self.overdue {
            for member in BTreeSet::from_iter(self.movements.iter().map(|it| it.member)) {
                if self.count(member, Step::Held) > self.settlements(member) {
                    self.fault(NothingLeftHeld, format!("money of {member} is still held"));
                }
            }
        }
        self.overdue && !is_pending
    }

    fn settlements(&self, member: MemberId) -> usize {
        self.count(member, Step::Taken) + self.count(member, Step::Released)
    }

    fn count(&self, member: MemberId, step: Step) -> usize {
        self.movements.iter().filter(|it| it.member == member && it.step == step).count()
    }

    fn fault(&mut self, promise: Promise, fault: impl std::fmt::Display) {
        self.report.add(promise, self.case, fault);
    }
}
