//! The answers to one partner request's windows. They hold no court, so they stay out of the
//! schedule's stream, and requests for one day never queue behind each other.

use deuce_contracts::{
    RequestId,
    court::{WindowCheck, WindowCheckEvent},
};
use deuce_kernel::{Aggregate, Decision};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WindowChecks {
    answered_attempt: Option<u32>,
}

impl Aggregate for WindowChecks {
    type Id = RequestId;
    type Command = WindowCheck;
    type Event = WindowCheckEvent;

    fn decide(&self, check: &WindowCheck, _: Timestamp) -> Decision<WindowCheckEvent> {
        Ok(match check.reason {
            _ if Some(check.attempt) <= self.answered_attempt => vec![],
            None => vec![WindowCheckEvent::RequestInitiateSucceeded(check.clone())],
            Some(_) => vec![WindowCheckEvent::RequestInitiateFailed(check.clone())],
        })
    }

    fn evolve(&mut self, event: &WindowCheckEvent) {
        self.answered_attempt = Some(event.data().attempt);
    }
}
