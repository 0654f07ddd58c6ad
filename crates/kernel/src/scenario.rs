//! Given/when/then for aggregates.
//!
//! ```text
//! given::<Door>(NOW, [Command::Lock]).when(Command::Open).then_refused("locked");
//! ```

use jiff::Timestamp;

use crate::{Aggregate, Decision, Event, Refusal};

pub struct Scenario<A: Aggregate> {
    pub state: A,
    now: Timestamp,
    last: Decision<A::Event>,
}

/// Starts from the state that these commands, all of which must succeed, lead to.
#[track_caller]
pub fn given<A: Aggregate>(
    now: Timestamp,
    history: impl IntoIterator<Item = A::Command>,
) -> Scenario<A> {
    let mut scenario = Scenario { state: A::default(), now, last: Ok(vec![]) };
    for command in history {
        scenario = scenario.when(command);
        scenario.events();
    }
    scenario
}

impl<A: Aggregate> Scenario<A> {
    /// Moves the clock.
    pub fn at(self, now: Timestamp) -> Self {
        Self { now, ..self }
    }

    pub fn when(mut self, command: A::Command) -> Self {
        self.last = self.state.decide(&command, self.now);
        for event in self.last.iter().flatten() {
            self.state.evolve(event);
        }
        self
    }

    /// Expects exactly these event types, in order.
    #[track_caller]
    pub fn then(self, names: &[&str]) -> Self {
        assert_eq!(self.events().iter().map(Event::name).collect::<Vec<_>>(), names);
        self
    }

    #[track_caller]
    pub fn then_refused(self, code: &str) -> Self {
        assert_eq!(self.refusal().code, code);
        self
    }

    pub fn decision(&self) -> &Decision<A::Event> {
        &self.last
    }

    /// The events of the last command, which must have succeeded.
    #[track_caller]
    pub fn events(&self) -> &[A::Event] {
        self.last.as_ref().expect("the command should succeed")
    }

    #[track_caller]
    pub fn refusal(&self) -> &Refusal {
        self.last.as_ref().expect_err("the command should be refused")
    }
}
