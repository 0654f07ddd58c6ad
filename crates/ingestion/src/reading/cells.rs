//! What every format of sheet is read into.

use std::fmt;

use deuce_kernel::Refusal;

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
