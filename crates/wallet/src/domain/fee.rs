//! The fee of a booking: each share is held, then captured or released, and perhaps refunded.

use deuce_contracts::{
    BookingId, MemberId, Reason,
    court::{Booking, ScheduleEvent, Share},
    wallet::{AccountPurpose as Purpose, Fee, FeeEvent},
};
use deuce_kernel::{Aggregate, Decision, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Step,
    account::{Action, Command, INSUFFICIENT_FUNDS},
};

/// What an event asks of one payer's account, to be done in order until a step is refused.
///
/// Each list starts at the beginning, so an event that overtakes another does that one's work
/// too, and leaves it nothing to do.
pub fn steps(event: &ScheduleEvent, share: Share) -> Vec<Step> {
    let Booking { booking_id, club_id, refund, .. } = *event.data();
    let Share { member_id, amount } = share;
    let purpose = || Purpose::Booking { booking_id };
    let step = |name, action| Step {
        name: format!("{booking_id}/{name}"),
        command: Command { member_id, club_id, action },
    };
    let hold = step("hold", Action::Hold { purpose: purpose(), amount, daily_limit: None });
    let capture = step("settle", Action::Capture(purpose()));
    match event {
        ScheduleEvent::SessionReserved(_) => vec![hold],
        ScheduleEvent::SessionCancelled(_) if refund => {
            vec![hold, capture, step("refund", Action::Refund { purpose: purpose(), amount })]
        }
        ScheduleEvent::SessionCreateSucceeded(_) | ScheduleEvent::SessionCancelled(_) => {
            vec![hold, capture]
        }
        // If the hold has yet to come, the first release takes its place and is refused.
        ScheduleEvent::SessionCreateFailed(_) => {
            ["hold", "settle"].map(|name| step(name, Action::Release(purpose()))).into()
        }
        ScheduleEvent::SessionWithdrawn(_) => vec![],
    }
}

/// The answer to a reservation, given the holds that were refused. None if the booking is over.
pub fn answer(booking: &Booking, refused: &[(MemberId, Refusal)]) -> Option<FeeEvent> {
    if refused.iter().any(|(_, refusal)| refusal.code != INSUFFICIENT_FUNDS) {
        return None;
    }
    let owner = refused.iter().find(|(member, _)| booking.players.first() == Some(member));
    let blamed = owner.or(refused.first());
    let fee = Fee {
        booking_id: booking.booking_id,
        club_id: booking.club_id,
        date: booking.slot.date,
        shares: booking.shares.clone(),
        reason: blamed.map(|(member, refusal)| Reason::from(refusal.clone()).concerning(*member)),
    };
    Some(if blamed.is_some() { FeeEvent::FeesRefused(fee) } else { FeeEvent::FeesHeld(fee) })
}

/// Sees to it that the court service gets one answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FeeAnswer {
    given: bool,
}

impl Aggregate for FeeAnswer {
    type Id = BookingId;
    type Command = FeeEvent;
    type Event = FeeEvent;

    fn decide(&self, answer: &FeeEvent, _: Timestamp) -> Decision<FeeEvent> {
        Ok(if self.given { vec![] } else { vec![answer.clone()] })
    }

    fn evolve(&mut self, _: &FeeEvent) {
        self.given = true;
    }
}

#[cfg(test)]
mod tests;
