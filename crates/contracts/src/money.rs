use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::checked_text;

/// An amount in minor units of the club's currency, such as cents.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
)]
#[serde(try_from = "i64")]
pub struct Money(i64);

impl Money {
    pub const ZERO: Self = Self(0);
    /// Every amount stays exact in a JavaScript number and in a spreadsheet.
    const LIMIT: u64 = 999_999_999_999_999;

    pub const fn minor_units(units: i32) -> Self {
        Self(units as i64)
    }

    pub const fn get(self) -> i64 {
        self.0
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        Self::try_from(self.0 + other.0).ok()
    }
}

impl std::ops::Neg for Money {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl TryFrom<i64> for Money {
    type Error = &'static str;

    fn try_from(units: i64) -> Result<Self, Self::Error> {
        let fits = units.unsigned_abs() <= Self::LIMIT;
        fits.then_some(Self(units)).ok_or("expected an amount of at most 15 digits")
    }
}

checked_text!(Currency, "a three-letter ISO 4217 code", example = "EUR", |text| {
    let is_code = text.len() == 3 && text.bytes().all(|letter| letter.is_ascii_alphabetic());
    is_code.then(|| text.to_ascii_uppercase())
});

impl Currency {
    /// How many digits its minor units have, by ISO 4217.
    pub fn decimals(&self) -> u32 {
        match &**self {
            "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF"
            | "UGX" | "VND" | "VUV" | "XAF" | "XOF" | "XPF" => 0,
            "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
            _ => 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_past_the_limit_gives_nothing() {
        let most = Money::try_from(999_999_999_999_999).unwrap();
        assert_eq!(most.checked_add(Money::minor_units(1)), None);
        assert_eq!((-most).checked_add(Money::minor_units(-1)), None);
        assert_eq!(most.checked_add(-most), Some(Money::ZERO));
        assert!(Money::try_from(i64::MIN).is_err());
    }
}
