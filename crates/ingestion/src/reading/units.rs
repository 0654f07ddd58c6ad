//! What a list says about the unit of its amounts: beside them, in their heading, or below it.

use deuce_contracts::Currency;

use super::{
    ImportField,
    cells::{Cell, Line},
};

/// Each sign, and the currencies that it can stand for. A minor unit stands for none.
const SIGNS: [(&str, &str); 11] = [
    ("€ EURO", "EUR"),
    ("£", "GBP"),
    ("$", "USD CAD AUD NZD SGD HKD MXN ARS CLP COP"),
    ("¥", "JPY CNY"),
    ("₹", "INR"),
    ("FR SFR", "CHF"),
    ("KR", "SEK NOK DKK ISK"),
    ("ZŁ", "PLN"),
    ("KČ", "CZK"),
    ("R$", "BRL"),
    ("CENT CENTS CT PENCE RAPPEN", ""),
];

/// Any other unit means that the number cannot be taken as it is.
pub fn is_unit_of(unit: &str, currency: &Currency) -> bool {
    let unit = unit.trim_end_matches('.').to_uppercase();
    let stands_for_it = |(signs, codes): &(&str, &str)| has(signs, &unit) && has(codes, currency);
    unit.is_empty() || unit == **currency || SIGNS.iter().any(stands_for_it)
}

/// The unit that a heading names, as in "Balance (USD)".
pub fn in_heading(heading: &str) -> Option<&str> {
    heading.split([' ', '_', '-', '/', ',', '(', ')', '[', ']']).find(|word| {
        let word = word.trim_end_matches('.').to_uppercase();
        SIGNS.iter().any(|(signs, codes)| has(signs, &word) || has(codes, &word))
    })
}

/// Whether a row only says how the columns are written, as in `-;DD.MM.YYYY;EUR`.
pub fn is_legend(line: &Line, fields: impl Iterator<Item = ImportField>) -> bool {
    let explains = |(field, cell): (_, &Cell)| {
        let text = cell.to_string();
        let mut signs = text.chars().filter(|sign| sign.is_alphanumeric());
        match field {
            ImportField::Balance => signs.all(char::is_alphabetic),
            ImportField::BirthDate => signs.all(|sign| "dmytjDMYTJ".contains(sign)),
            _ => signs.next().is_none(),
        }
    };
    !line.is_empty() && fields.zip(&line.cells).all(explains)
}

fn has(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|it| it == word)
}
