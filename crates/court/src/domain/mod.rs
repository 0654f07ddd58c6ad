//! The court service's decisions. Nothing here does I/O, reads a clock or makes an id.

pub mod agenda;
pub mod availability;
pub mod blocks;
pub mod courts;
pub mod facility;
pub mod prices;
pub mod rules;
pub mod schedule;
pub mod waiting_list;
pub mod window_check;

use std::fmt;

use deuce_contracts::{ClubId, Day, TimeOfDay};
use deuce_kernel::{Refusal, ensure};

/// Names a schedule or a waiting list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClubDay(pub ClubId, pub Day);

impl fmt::Display for ClubDay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

/// States what a value must be.
pub fn require(holds: bool, rule: impl fmt::Display) -> Result<(), Refusal> {
    ensure(holds, || Refusal::invalid("invalid_value", rule.to_string()))
}

fn start_of_day() -> TimeOfDay {
    TimeOfDay::START_OF_DAY
}

fn end_of_day() -> TimeOfDay {
    TimeOfDay::END_OF_DAY
}

/// In a filter on courts or weekdays, an empty list means all of them.
fn selects<T: PartialEq>(filter: &[T], value: T) -> bool {
    filter.is_empty() || filter.contains(&value)
}

#[cfg(test)]
mod tests;
