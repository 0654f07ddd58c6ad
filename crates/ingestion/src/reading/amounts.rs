//! Amounts of money, however they are spelled.

use deuce_contracts::{Currency, Money};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::units::is_unit_of;

const EXPECTED: &str =
    "expected an amount in the club's currency, with all its digits, such as 1234.56 or -5,00";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The amount that a text is under each decimal mark.
pub struct Readings {
    point: Option<Decimal>,
    comma: Option<Decimal>,
}

/// Digits, and how many of them come after the mark.
#[derive(Clone, Copy, PartialEq)]
struct Decimal(i128, u32);

impl Readings {
    pub fn of(text: &str, currency: &Currency) -> Self {
        let text = text.replace('\u{2212}', "-").replace(",-", ",0").replace(".-", ".0");
        let (first, last) =
            (text.find(|it: char| it.is_ascii_digit()), text.rfind(|it: char| it.is_ascii_digit()));
        let Some((mut first, last)) = first.zip(last) else {
            return Self { point: None, comma: None };
        };
        if text[..first].ends_with(['.', ',']) && !text[..first - 1].ends_with(char::is_alphabetic)
        {
            first -= 1;
        }
        let around = format!("{}{}", &text[..first], &text[last + 1..]);
        let (signs, unit): (String, String) =
            around.chars().filter(|it| *it != ' ').partition(|it| "+-()".contains(*it));
        let sign = match &*signs {
            "" | "+" => Some(1),
            "-" | "()" => Some(-1),
            _ => None,
        };
        let sign = sign.filter(|_| is_unit_of(&unit, currency));
        let read = |mark| {
            let Decimal(digits, places) = match text[first..=last].split_once(['e', 'E']) {
                Some((number, exponent)) => shifted(decimal(number, mark)?, exponent, currency)?,
                None => decimal(&text[first..=last], mark)?,
            };
            Some(Decimal(sign? * digits, places))
        };
        Self { point: read('.'), comma: read(',') }
    }

    /// The mark that this amount proves, if only one fits.
    pub fn evidence(&self) -> Option<DecimalMark> {
        match (self.point, self.comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    pub fn is_ambiguous(&self) -> bool {
        self.point.zip(self.comma).is_some_and(|(one, other)| one != other)
    }

    pub fn read(
        &self,
        mark: Option<DecimalMark>,
        currency: &Currency,
    ) -> Result<Money, &'static str> {
        let amount = match mark {
            None if self.is_ambiguous() => return Err("say which sign is the decimal mark"),
            Some(DecimalMark::Comma) => self.comma.or(self.point),
            _ => self.point.or(self.comma),
        };
        let Decimal(digits, places) = amount.ok_or(EXPECTED)?;
        in_minor_units(digits as f64 / 10f64.powi(places as i32), currency)
    }
}

/// A spreadsheet's sums are off by a trifle, which is not a fraction of a cent.
pub fn in_minor_units(amount: f64, currency: &Currency) -> Result<Money, &'static str> {
    let units = amount * f64::from(10u32.pow(currency.decimals()));
    if units.is_nan() || units.abs() >= 1e12 {
        return Err("the amount is too large for a wallet");
    }
    if (units - units.round()).abs() > 1e-3 {
        return Err("the amount has more decimals than the currency; round it");
    }
    (units.round() as i64).try_into()
}

/// A spreadsheet writes 1234.56 as 1.23E+03, so the digits must reach down to the minor unit.
fn shifted(
    Decimal(digits, places): Decimal,
    exponent: &str,
    currency: &Currency,
) -> Option<Decimal> {
    let places = places.checked_add_signed(-i32::from(exponent.parse::<i8>().ok()?))?;
    (places >= currency.decimals()).then_some(Decimal(digits, places))
}

fn decimal(number: &str, mark: char) -> Option<Decimal> {
    let (whole, fraction) = number.split_once(mark).unwrap_or((number, ""));
    let groups = Vec::from_iter(whole.split(['.', ',', ' ', '\'']));
    // In India, all groups but the last have two digits.
    let is_grouped = match groups[..] {
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let digits = groups.concat() + fraction;
    let is_plain = is_grouped && digits.bytes().all(|digit| digit.is_ascii_digit());
    Some(Decimal(digits.parse().ok().filter(|_| is_plain)?, fraction.len() as u32))
}
