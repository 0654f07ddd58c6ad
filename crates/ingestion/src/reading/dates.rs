//! Birth dates, however they are spelled.

use deuce_contracts::Day;
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::columns::plain;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "january januar janner",
    "february februar",
    "march marz maerz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september",
    "october oktober",
    "november",
    "december dezember",
];

/// The date that a text is under each order.
pub struct Readings {
    day_first: Option<Day>,
    month_first: Option<Day>,
    /// Nobody puts the month first between dots.
    dotted: bool,
}

impl Readings {
    /// A year of two digits is the latest that is not after `today`.
    pub fn of(text: &str, today: Day) -> Self {
        let date_part = match text.find(':') {
            Some(colon) => text[..colon].trim_end_matches(char::is_numeric).trim_end_matches('T'),
            None => text,
        };
        let parts = date_part.split(|sign: char| !sign.is_alphanumeric());
        let parts = Vec::from_iter(parts.filter(|part| !part.is_empty() && !is_filler(part)));
        let date = |year, month, day| date(year, month, day, today);
        let (day_first, month_first) = match parts[..] {
            [all] if all.len() == 8 && all.is_ascii() => {
                twice(date(&all[..4], &all[4..6], &all[6..]))
            }
            [year, month, day] if year.len() == 4 && year.parse::<i16>().is_ok() => {
                twice(date(year, month, day))
            }
            [day, month, year] if month_named(month).is_some() => twice(date(year, month, day)),
            [month, day, year] if month_named(month).is_some() => twice(date(year, month, day)),
            [first, second, year] => (date(year, second, first), date(year, first, second)),
            _ => (None, None),
        };
        Self { day_first, month_first, dotted: date_part.contains('.') }
    }

    /// The order that this date proves, if only one fits.
    pub fn evidence(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) if !self.dotted => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    pub fn is_ambiguous(&self) -> bool {
        !self.dotted
            && self.day_first.zip(self.month_first).is_some_and(|(one, other)| one != other)
    }

    pub fn read(&self, order: Option<DateOrder>) -> Result<Day, &'static str> {
        let date = match order {
            Some(DateOrder::MonthFirst) => self.month_first,
            None if self.is_ambiguous() => {
                return Err("say whether the day or the month comes first");
            }
            None if !self.dotted => self.day_first.or(self.month_first),
            _ => self.day_first,
        };
        date.ok_or("expected a date that exists, with day, month and year, such as 1971-03-04 or 04.03.1971")
    }
}

/// The date that a spreadsheet saved as its count of days, such as 25996. Counts of four digits,
/// which end in 1927, would pass for years.
pub fn from_serial(text: &str) -> Option<Day> {
    let days = text.parse::<i32>().ok().filter(|days| text.len() == 5 && *days >= 10_000)?;
    Date::constant(1899, 12, 30).checked_add(days.days()).ok().map(Day)
}

/// 40371 can also be 04.03.71 without its zero and dots, but 25996 can only be a count of days.
pub fn proves_serials(text: &str) -> bool {
    from_serial(text).is_some() && !("01"..="31").contains(&&text[1..3])
}

fn twice(date: Option<Day>) -> (Option<Day>, Option<Day>) {
    (date, date)
}

fn is_filler(word: &str) -> bool {
    word == "of" || word.ends_with("day") || word.ends_with("tag") || word == "Mittwoch"
}

fn month_named(word: &str) -> Option<i8> {
    let word =
        Some(word).filter(|it| it.len() >= 3 && it.starts_with(char::is_alphabetic)).map(plain)?;
    let at = MONTHS.iter().position(|names| names.split(' ').any(|name| name.starts_with(&word)));
    at.map(|at| at as i8 + 1)
}

fn date(year: &str, month: &str, day: &str, today: Day) -> Option<Day> {
    let month = month.parse().ok().or_else(|| month_named(month))?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|it| day.strip_suffix(it)).unwrap_or(day);
    let (number, day) = (year.parse::<i16>().ok()?, day.parse().ok()?);
    let on = |year| Date::new(year, month, day).ok().map(Day);
    match year.len() {
        4 => on(number).filter(|_| (1900..=2999).contains(&number)),
        2 => on(2000 + number).filter(|date| *date <= today).or_else(|| on(1900 + number)),
        _ => None,
    }
}
