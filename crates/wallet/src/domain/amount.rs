//! The amounts that a caller may name.

use deuce_contracts::Money;
use deuce_kernel::{Refusal, ensure};

/// So far below the limit of [`Money`] that a refund always fits, and so does a club's total.
pub const LARGEST: i64 = 999_999_999_999;

pub fn positive(field: &str, amount: Money) -> Result<Money, Refusal> {
    at_least(1, field, amount)
}

pub fn not_negative(field: &str, amount: Money) -> Result<Money, Refusal> {
    at_least(0, field, amount)
}

pub fn signed(field: &str, amount: Money) -> Result<Money, Refusal> {
    at_least(-LARGEST, field, amount)
}

fn at_least(least: i64, field: &str, amount: Money) -> Result<Money, Refusal> {
    ensure((least..=LARGEST).contains(&amount.get()), || {
        let detail = format!("{field} must be from {least} to {LARGEST} minor units");
        Refusal::invalid("invalid_value", detail)
    })?;
    Ok(amount)
}
