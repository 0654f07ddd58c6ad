//! Amounts as people write and read them.

use deuce_contracts::Currency;

/// A currency's symbol and its number of decimals.
pub struct Unit {
    pub symbol: String,
    decimals: usize,
}

impl Unit {
    pub fn of(code: &str) -> Self {
        let symbol = match code {
            "EUR" => "€".to_owned(),
            "GBP" => "£".to_owned(),
            "JPY" => "¥".to_owned(),
            "USD" => "$".to_owned(),
            _ => format!("{code}\u{a0}"),
        };
        let decimals = code.parse().map_or(2, |currency: Currency| currency.decimals());
        Self { symbol, decimals: decimals as usize }
    }

    /// `1234.50`, for an input field.
    pub fn plain(&self, minor_units: i64) -> String {
        let (whole, fraction) = self.digits(minor_units);
        format!("{}{whole}{fraction}", if minor_units < 0 { "-" } else { "" })
    }

    /// `€1,234.50`
    pub fn display(&self, minor_units: i64) -> String {
        let (mut whole, fraction) = self.digits(minor_units);
        for at in (1..whole.len()).rev().skip(2).step_by(3) {
            whole.insert(at, ',');
        }
        format!("{}{}{whole}{fraction}", if minor_units < 0 { "−" } else { "" }, self.symbol)
    }

    pub fn example(&self) -> String {
        self.plain(1250)
    }

    /// Takes a point or a comma before the decimals. `1,000` could mean two things, so it is
    /// refused like anything else with too many decimals.
    pub fn parse(&self, text: &str) -> Option<i64> {
        let (whole, fraction) = text.trim().split_once(['.', ',']).unwrap_or((text.trim(), ""));
        let digits = format!("{whole}{fraction:0<width$}", width = self.decimals);
        let is_amount = !whole.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| is_amount && fraction.len() <= self.decimals)
    }

    fn digits(&self, minor_units: i64) -> (String, String) {
        let mut whole =
            format!("{:0width$}", minor_units.unsigned_abs(), width = self.decimals + 1);
        let fraction = whole.split_off(whole.len() - self.decimals);
        (whole, if fraction.is_empty() { fraction } else { format!(".{fraction}") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_shown_with_its_currencys_decimals() {
        for (code, minor_units, shown) in [
            ("EUR", 5, "€0.05"),
            ("EUR", -123_456_789, "−€1,234,567.89"),
            ("EUR", 99_900, "€999.00"),
            ("JPY", 1500, "¥1,500"),
            ("CHF", 1250, "CHF\u{a0}12.50"),
            ("KWD", 1250, "KWD\u{a0}1.250"),
        ] {
            assert_eq!(Unit::of(code).display(minor_units), shown);
        }
    }

    #[test]
    fn an_amount_is_read_exactly_or_not_at_all() {
        let euro = Unit::of("EUR");
        for (text, minor_units) in [("12", 1200), (" 12,5 ", 1250), ("0.07", 7), ("19.99", 1999)] {
            assert_eq!(euro.parse(text), Some(minor_units));
        }
        for text in ["1,000", "1.000,50", "-5", "1e3", ".", "five", "99999999999999999999"] {
            assert_eq!(euro.parse(text), None, "{text}");
        }
        assert_eq!(Unit::of("JPY").parse("1500"), Some(1500));
    }
}
