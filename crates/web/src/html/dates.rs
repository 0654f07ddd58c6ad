//! Dates and times as people say them.

use deuce_contracts::{Day, TimeOfDay};
use jiff::Timestamp;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::of_club;
use crate::visit::zone;

pub const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub fn register(environment: &mut Environment) {
    environment.add_global("weekdays", Value::from_iter(WEEKDAYS));
    environment.add_function("times", times);
    environment.add_function("days_from", |first: &str, count: i16| {
        let first = read::<Day>(first)?;
        Ok(Vec::from_iter((0..count).map(|days| first.plus_days(days).to_string())))
    });
    environment.add_function("zones", zones);
    environment.add_filter("day", |state: &State, date: &str| Ok(day(read(date)?, today(state)?)));
    environment.add_filter("date", |date: &str, format: &str| {
        Ok(read::<Day>(date)?.0.strftime(format).to_string())
    });
    environment.add_filter("plus_days", |date: &str, days: i16| {
        Ok(read::<Day>(date)?.plus_days(days).to_string())
    });
    environment.add_filter("moment", moment);
    environment.add_filter("duration", duration);
}

/// `Today`, `Tomorrow`, `Tue 6 Jul`, or `Tue 6 Jul 2028` in another year.
pub fn day(date: Day, today: Day) -> String {
    match (date.0 - today.0).get_days() {
        -1 => "Yesterday".to_owned(),
        0 => "Today".to_owned(),
        1 => "Tomorrow".to_owned(),
        _ if date.0.year() == today.0.year() => date.0.strftime("%a %-d %b").to_string(),
        _ => date.0.strftime("%a %-d %b %Y").to_string(),
    }
}

fn moment(state: &State, instant: &str) -> Result<String, Error> {
    let zone = zone(of_club(state, "timeZone").as_deref());
    let (date, time) = zone.wall_clock(read::<Timestamp>(instant)?);
    Ok(format!("{}, {time}", day(date, today(state)?)))
}

fn duration(minutes: u16) -> String {
    match (minutes / 60, minutes % 60) {
        (hours @ 1.., 0) => format!("{hours} h"),
        (0 | 1, _) => format!("{minutes} min"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

/// The times on a grid of `step` minutes, up to the last that leaves `room` before the end.
fn times(from: &str, to: &str, step: u16, room: Option<u16>) -> Result<Vec<String>, Error> {
    let (from, to) = (read::<TimeOfDay>(from)?.minutes(), read::<TimeOfDay>(to)?.minutes());
    let minutes =
        (from.next_multiple_of(step)..=to.saturating_sub(room.unwrap_or(0))).step_by(step.into());
    Ok(minutes.filter_map(TimeOfDay::from_minutes).map(|time| time.to_string()).collect())
}

fn zones() -> Vec<String> {
    let names = jiff::tz::db().available().map(|name| name.to_string());
    let mut cities: Vec<_> =
        names.filter(|it| it.contains('/') && !it.starts_with("Etc")).collect();
    cities.sort();
    cities
}

fn today(state: &State) -> Result<Day, Error> {
    read(&state.lookup("today").unwrap_or_default().to_string())
}

fn read<T: std::str::FromStr>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|_| Error::new(ErrorKind::InvalidOperation, "not a date or a time"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_days_are_named_and_other_years_are_told() {
        let shown = |date: &str| day(date.parse().unwrap(), "2027-12-30".parse().unwrap());
        assert_eq!(shown("2027-12-31"), "Tomorrow");
        assert_eq!(shown("2027-07-06"), "Tue 6 Jul");
        assert_eq!(shown("2028-01-01"), "Sat 1 Jan 2028");
    }
}
