//! Opens when half of the last ten calls failed, and closes after two successes in a row.

use std::{sync::Arc, time::Duration};

use failsafe::{FailurePolicy, Instrument, StateMachine};
use parking_lot::Mutex;
use serde::Serialize;

const WINDOW: u32 = 10;
const SUCCESSES_TO_CLOSE: u8 = 2;
const OPEN_FOR: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BreakerState {
    Closed,
    Open,
    /// Calls are let through again, on trial.
    HalfOpen,
}

pub struct Breaker {
    machine: StateMachine<RecentCalls, Observer>,
    observer: Observer,
}

impl Breaker {
    pub fn new(service: &'static str) -> Self {
        let observer = Observer { service, seen: Arc::new(Mutex::new((BreakerState::Closed, 0))) };
        Self { machine: StateMachine::new(RecentCalls(0), observer.clone()), observer }
    }

    pub fn permits_a_call(&self) -> bool {
        self.machine.is_call_permitted()
    }

    pub fn state(&self) -> BreakerState {
        self.observer.seen.lock().0
    }

    pub fn record(&self, success: bool) {
        if !success {
            self.machine.on_error();
        } else if !self.observer.is_still_on_trial() {
            self.machine.on_success();
        }
    }
}

/// One bit for each of the last calls, set if it failed.
struct RecentCalls(u16);

impl RecentCalls {
    fn push(&mut self, failed: bool) {
        self.0 = (self.0 << 1 | u16::from(failed)) & ((1 << WINDOW) - 1);
    }
}

impl FailurePolicy for RecentCalls {
    fn record_success(&mut self) {
        self.push(false);
    }

    fn mark_dead_on_failure(&mut self) -> Option<Duration> {
        self.push(true);
        (self.0.count_ones() * 2 >= WINDOW).then_some(OPEN_FOR)
    }

    fn revived(&mut self) {
        self.0 = 0;
    }
}

#[derive(Clone)]
struct Observer {
    service: &'static str,
    /// The state, and the successes since it was entered.
    seen: Arc<Mutex<(BreakerState, u8)>>,
}

impl Observer {
    /// failsafe closes on the first success that it hears of, so it only hears of the last.
    fn is_still_on_trial(&self) -> bool {
        let (state, successes) = &mut *self.seen.lock();
        *successes = successes.saturating_add(1);
        *state == BreakerState::HalfOpen && *successes < SUCCESSES_TO_CLOSE
    }

    fn enter(&self, state: BreakerState) {
        let (before, _) = std::mem::replace(&mut *self.seen.lock(), (state, 0));
        if (before == BreakerState::Closed) != (state == BreakerState::Closed) {
            tracing::warn!(service = self.service, "the circuit breaker is now {state:?}");
        }
    }
}

impl Instrument for Observer {
    fn on_call_rejected(&self) {}

    fn on_open(&self) {
        self.enter(BreakerState::Open);
    }

    fn on_half_open(&self) {
        self.enter(BreakerState::HalfOpen);
    }

    fn on_closed(&self) {
        self.enter(BreakerState::Closed);
    }
}

#[cfg(test)]
mod tests {
    use super::{BreakerState::*, *};

    /// `x` is a failure and `.` a success.
    fn after(breaker: &Breaker, calls: &str) -> BreakerState {
        for call in calls.chars() {
            assert!(breaker.permits_a_call());
            breaker.record(call == '.');
        }
        breaker.state()
    }

    #[test]
    fn it_opens_when_half_of_the_last_ten_calls_failed() {
        assert_eq!(after(&Breaker::new("court"), ".x.x.x.x.x"), Open);
        assert_eq!(after(&Breaker::new("court"), "xxxx......xxxx"), Closed);
    }

    #[test]
    fn it_closes_after_two_successes_in_a_row() {
        failsafe::clock::freeze(|time| {
            let breaker = Breaker::new("court");
            assert_eq!(after(&breaker, "xxxxx"), Open);
            assert!(!breaker.permits_a_call());

            time.advance(OPEN_FOR * 2);
            assert_eq!(after(&breaker, ".x"), Open);
            time.advance(OPEN_FOR * 2);
            assert_eq!(after(&breaker, "."), HalfOpen);
            assert_eq!(after(&breaker, "."), Closed);
            assert_eq!(after(&breaker, "xxxx"), Closed);
        });
    }
}
