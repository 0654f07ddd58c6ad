//! The rules on money. Nothing here does I/O.

pub mod account;
pub mod amount;
pub mod fee;
pub mod policy;
pub mod transfer;

#[cfg(test)]
mod examples;

use account::Command;

/// One move of a saga on one account. Of all the steps with one name, an account decides only the
/// first, and that outcome answers the others. So it needs no memory of finished sagas.
#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub command: Command,
}
