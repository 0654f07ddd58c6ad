//! What every format of sheet is read into.

use std::fmt;

use deuce_kernel::Refusal;
use unicode_normalization::UnicodeNormalization;

use super::columns::plain;
use crate::domain::person::tidy;

#[derive(Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Text(Box<str>),
    Number(f64),
}

impl Cell {
    pub fn text(text: &str) -> Self {
        let tidy = tidy(text);
        if tidy.is_empty() { Self::Empty } else { Self::Text(tidy.into()) }
    }

    /// Turns the full-width signs of East Asian keyboards into the usual ones. Other signs are
    /// left, or 12² would become 122.
    pub fn narrow(&mut self) {
        let is_wide = |sign: char| ('\u{ff01}'..='\u{ffe6}').contains(&sign);
        if let Self::Text(text) = self
            && text.contains(is_wide)
        {
            let mut narrow = String::new();
            for sign in text.chars() {
                if is_wide(sign) { narrow.extend(sign.nfkc()) } else { narrow.push(sign) }
            }
            *text = narrow.into();
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

pub struct Line {
    pub number: u32,
    pub cells: Vec<Cell>,
}

pub type Lines<'a> = dyn Iterator<Item = Result<Line, Refusal>> + 'a;

impl Line {
    pub fn is_empty(&self) -> bool {
        self.width() == 0
    }

    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| *cell != Cell::Empty).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| **cell != Cell::Empty)
    }

    /// Of a Markdown code block, copied along with the list.
    pub fn is_fence(&self) -> bool {
        let first = self.cells.first().and_then(Cell::as_text);
        self.width() == 1 && first.is_some_and(|it| it.starts_with("```") || it.starts_with("~~~"))
    }

    /// Would otherwise become a member called "Total", with everybody's money.
    pub fn is_total(&self) -> bool {
        const WORDS: &str =
            "total totals subtotal grandtotal sum summe gesamt gesamtsumme zwischensumme ergebnis";
        let first = self.filled().next().and_then(Cell::as_text).map(plain).unwrap_or_default();
        WORDS.split(' ').any(|word| word == first)
            && self
                .filled()
                .skip(1)
                .filter_map(Cell::as_text)
                .all(|it| !it.contains('@') && it.contains(char::is_numeric))
    }
}
