//! Wall-clock time in a club's zone. The server's own zone plays no part.

use std::{fmt, str::FromStr};

use deuce_kernel::{Refusal, ensure};
use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::as_text;

/// A calendar date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(pub Date);

impl Day {
    pub fn plus_days(self, days: i16) -> Self {
        Self(self.0.saturating_add(days.days()))
    }

    /// This day, if someone who is alive `today` can have been born on it.
    pub fn as_birth_date(self, today: Self) -> Result<Self, &'static str> {
        if self > today {
            Err("the birth date is in the future; correct it, or leave it blank")
        } else if self.0 < today.0.saturating_sub(120.years()) {
            Err("the birth date is over 120 years ago; correct it, or leave it blank")
        } else {
            Ok(self)
        }
    }

    fn at(self, time: TimeOfDay) -> DateTime {
        self.0
            .to_datetime(Time::midnight())
            .saturating_add(SignedDuration::from_mins(time.0.into()))
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let date = text.parse::<Date>().ok().filter(|_| text.len() == "YYYY-MM-DD".len());
        date.filter(|date| (1900..=2999).contains(&date.year()))
            .map(Self)
            .ok_or("expected a date as YYYY-MM-DD, in the years 1900 to 2999")
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

as_text!(Day, "A date", example = "2027-07-06", pattern = r"^(19|2\d)\d\d-\d\d-\d\d$");

/// Minutes since midnight, up to and including `24:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeOfDay(u16);

impl TimeOfDay {
    pub const START_OF_DAY: Self = Self(0);
    pub const END_OF_DAY: Self = Self(24 * 60);

    pub fn from_minutes(minutes: u16) -> Option<Self> {
        (minutes <= Self::END_OF_DAY.0).then_some(Self(minutes))
    }

    pub fn minutes(self) -> u16 {
        self.0
    }

    pub fn plus_minutes(self, minutes: u16) -> Option<Self> {
        Self::from_minutes(self.0.checked_add(minutes)?)
    }
}

impl FromStr for TimeOfDay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let two_digits = |part: &str| match part.as_bytes() {
            [b'0'..=b'9', b'0'..=b'9'] => part.parse::<u16>().ok(),
            _ => None,
        };
        text.split_once(':')
            .and_then(|(hours, minutes)| two_digits(hours).zip(two_digits(minutes)))
            .filter(|(_, minutes)| *minutes < 60)
            .and_then(|(hours, minutes)| Self::from_minutes(hours * 60 + minutes))
            .ok_or("expected a time as HH:MM, from 00:00 to 24:00")
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

as_text!(
    TimeOfDay,
    "A time in the club's zone",
    example = "18:00",
    pattern = r"^(([01]\d|2[0-3]):[0-5]\d|24:00)$"
);

/// An IANA time zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone(TimeZone);

impl Zone {
    /// The instant of a wall-clock time. Of a time that occurs twice, the first; a time that the
    /// clocks skip moves forward by the gap.
    pub fn instant(&self, day: Day, time: TimeOfDay) -> Timestamp {
        self.0.to_timestamp(day.at(time)).unwrap_or(Timestamp::MAX)
    }

    pub fn wall_clock(&self, instant: Timestamp) -> (Day, TimeOfDay) {
        let local = self.0.to_datetime(instant);
        (Day(local.date()), TimeOfDay(local.hour() as u16 * 60 + local.minute() as u16))
    }

    pub fn today(&self, now: Timestamp) -> Day {
        self.wall_clock(now).0
    }

    /// Whether the clocks jump over this time.
    pub fn skips(&self, day: Day, time: TimeOfDay) -> bool {
        matches!(self.0.to_ambiguous_timestamp(day.at(time)).offset(), AmbiguousOffset::Gap { .. })
    }
}

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or("expected an IANA time zone, such as Europe/Berlin")
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or("UTC"))
    }
}

as_text!(Zone, "An IANA time zone", example = "Europe/Berlin");

/// A stretch of one day, which includes its start but not its end.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    pub date: Day,
    pub start_time: TimeOfDay,
    pub end_time: TimeOfDay,
}

impl Slot {
    /// Its length on the wall clock.
    pub fn minutes(&self) -> u16 {
        self.end_time.0.saturating_sub(self.start_time.0)
    }

    /// Its length on a stopwatch, which differs on the nights when the clocks change.
    pub fn elapsed_minutes(&self, zone: &Zone) -> i64 {
        self.ends_at(zone).duration_since(self.starts_at(zone)).as_mins()
    }

    pub fn starts_at(&self, zone: &Zone) -> Timestamp {
        zone.instant(self.date, self.start_time)
    }

    pub fn ends_at(&self, zone: &Zone) -> Timestamp {
        zone.instant(self.date, self.end_time)
    }

    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let start_time = self.start_time.max(other.start_time);
        let end_time = self.end_time.min(other.end_time);
        let shared = Self { date: self.date, start_time, end_time };
        (self.date == other.date && start_time < end_time).then_some(shared)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.intersection(other).is_some()
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.intersection(other) == Some(*other)
    }

    /// Refuses a slot that is reversed, off the grid, skipped by the clocks, or already begun.
    pub fn check(&self, slot_minutes: u16, zone: &Zone, now: Timestamp) -> Result<(), Refusal> {
        ensure(self.start_time < self.end_time, || {
            Refusal::invalid("reversed_times", "endTime must be later than startTime")
        })?;
        for (field, time) in [("startTime", self.start_time), ("endTime", self.end_time)] {
            ensure(time.0.is_multiple_of(slot_minutes), || {
                let rule = format!("the club's {slot_minutes}-minute grid (slotMinutes)");
                Refusal::invalid("off_grid", format!("{field} {time} is not on {rule}"))
            })?;
            ensure(!zone.skips(self.date, time), || {
                let when = format!("{field} {time} does not exist on {} in {zone}", self.date);
                Refusal::invalid("skipped_time", format!("{when}: daylight saving time skips it"))
            })?;
        }
        ensure(self.starts_at(zone) >= now, || {
            let start = format!("date {} with startTime {}", self.date, self.start_time);
            Refusal::invalid("in_the_past", format!("{start} is in the past"))
        })
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}-{}", self.date, self.start_time, self.end_time)
    }
}

/// Reads what `Display` writes: `2027-07-06 18:00-19:30`.
impl FromStr for Slot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (date, times) = text.split_once(' ').ok_or("expected a date and two times")?;
        let (start, end) = times.split_once('-').ok_or("expected two times")?;
        Ok(Self { date: date.parse()?, start_time: start.parse()?, end_time: end.parse()? })
    }
}

#[cfg(test)]
mod tests;
