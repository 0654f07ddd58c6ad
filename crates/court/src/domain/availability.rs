//! Finds a court and a time for a wish, or says what stands in its way.

use std::{collections::HashSet, sync::Arc};

use deuce_contracts::{
    CourtId, MemberId, Reason, Slot, TimeOfDay, Zone,
    court::{Booking, Rules},
    member::Plan,
};
use deuce_kernel::Refusal;
use jiff::Timestamp;

use super::{courts::Court, facility::Facility};

/// What a club offers, and on which conditions.
#[derive(Clone, Debug)]
pub struct Terms {
    pub zone: Zone,
    pub rules: Rules,
    pub facility: Arc<Facility>,
}

/// Asks for the earliest slot of `minutes` inside `within`.
#[derive(Clone, Debug)]
pub struct Wish {
    pub within: Slot,
    pub minutes: u16,
    /// Any court, if none is named.
    pub court_id: Option<CourtId>,
    /// Never empty. The owner comes first.
    pub players: Vec<Player>,
    pub guests: u8,
    /// A manager sets aside the rules, the opening hours and the blocks, but not the closures.
    pub overrides: bool,
}

#[derive(Clone, Debug)]
pub struct Player {
    pub member_id: MemberId,
    pub plan: Option<Plan>,
}

impl Wish {
    pub fn new(within: Slot, minutes: u16, players: Vec<Player>) -> Self {
        Self { within, minutes, court_id: None, players, guests: 0, overrides: false }
    }

    /// A member who asks only whether there is a court, so that the plan plays no part.
    pub fn alone(member_id: MemberId, within: Slot, minutes: u16) -> Self {
        Self::new(within, minutes, vec![Player { member_id, plan: None }])
    }

    pub fn member_ids(&self) -> impl Iterator<Item = MemberId> {
        self.players.iter().map(|player| player.member_id)
    }
}

/// From the most to the least basic. A refusal names the one that came closest to a booking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    NoCourts,
    Past,
    OutsideHours,
    Closed,
    Blocked,
    Taken,
    Playing(MemberId),
}

impl Terms {
    /// Refuses times that are wrong whatever the schedule holds.
    pub fn check_times(&self, wish: &Wish, now: Timestamp) -> Result<(), Refusal> {
        // A window may have begun, since a later part of it can still be played.
        let now = if wish.minutes < wish.within.minutes() { Timestamp::MIN } else { now };
        wish.within.check(self.grid(wish), &self.zone, now)?;
        self.facility.check_references(wish.court_id.as_slice(), None)
    }

    /// The earliest slot, and the first court that is free in it.
    pub fn find(
        &self,
        wish: &Wish,
        booked: &[Arc<Booking>],
        now: Timestamp,
    ) -> Result<(&Court, Slot), Reason> {
        if !wish.overrides {
            self.check_rules(wish, now)?;
        }
        let mut closest = None;
        for slot in self.candidates(wish) {
            match self.free_court(wish, &slot, booked, now) {
                Ok(court) => return Ok((court, slot)),
                Err(obstacle) => closest = closest.max(Some(obstacle)),
            }
        }
        Err(self.explain(closest, wish))
    }

    fn grid(&self, wish: &Wish) -> u16 {
        if wish.overrides { 1 } else { self.rules.slot_minutes }
    }

    fn check_rules(&self, wish: &Wish, now: Timestamp) -> Result<(), Reason> {
        let Rules { slot_minutes, advance_days, .. } = self.rules;
        let shortest = self.rules.min_duration_minutes.unwrap_or(1);
        let longest = self.rules.max_duration_minutes.unwrap_or(u16::MAX);
        let last_day = self.zone.today(now).plus_days(advance_days.cast_signed());
        let (code, rule) = if wish.minutes < shortest {
            ("min_duration", format!("lasts at least {shortest} minutes (minDurationMinutes)"))
        } else if wish.minutes > longest {
            ("max_duration", format!("lasts at most {longest} minutes (maxDurationMinutes)"))
        } else if !wish.minutes.is_multiple_of(slot_minutes) {
            ("off_grid", format!("lasts a multiple of {slot_minutes} minutes (slotMinutes)"))
        } else if wish.within.date > last_day {
            ("advance_days", format!("is made at most {advance_days} days ahead (advanceDays)"))
        } else {
            return Ok(());
        };
        Err(Reason::new(code, format!("a booking {rule}")))
    }

    fn candidates(&self, wish: &Wish) -> impl Iterator<Item = Slot> {
        let (Slot { date, start_time, end_time }, grid) = (wish.within, self.grid(wish));
        let starts = start_time.minutes().next_multiple_of(grid)..end_time.minutes();
        let slots = starts.step_by(grid.into()).filter_map(move |start| {
            let start_time = TimeOfDay::from_minutes(start)?;
            Some(Slot { date, start_time, end_time: start_time.plus_minutes(wish.minutes)? })
        });
        slots.take_while(move |slot| slot.end_time <= end_time).filter(move |slot| {
            !self.zone.skips(date, slot.start_time) && !self.zone.skips(date, slot.end_time)
        })
    }

    fn free_court(
        &self,
        wish: &Wish,
        slot: &Slot,
        booked: &[Arc<Booking>],
        now: Timestamp,
    ) -> Result<&Court, Obstacle> {
        if slot.starts_at(&self.zone) < now {
            return Err(Obstacle::Past);
        }
        let meanwhile: Vec<_> = booked.iter().filter(|it| it.slot.overlaps(slot)).collect();
        let taken: HashSet<_> = meanwhile.iter().filter_map(|it| it.court_id).collect();
        let blocks = self.facility.blocks.iter().map(|block| &block.details);
        let blocks: Vec<_> = blocks.filter(|block| block.on(slot.date).is_some()).collect();

        let mut closest = Obstacle::NoCourts;
        let wanted = |court: &&Court| wish.court_id.is_none_or(|id| id == court.court_id);
        for court in self.facility.courts.iter().filter(wanted) {
            let covering = || blocks.iter().filter(|block| block.covers(court.court_id, slot));
            let is_open = court.details.open_on(slot.date).is_some_and(|it| it.contains(slot));
            closest = closest.max(if !is_open && !wish.overrides {
                Obstacle::OutsideHours
            } else if covering().any(|block| block.closes()) {
                Obstacle::Closed
            } else if covering().next().is_some() && !wish.overrides {
                Obstacle::Blocked
            } else if taken.contains(&court.court_id) {
                Obstacle::Taken
            } else {
                let is_playing = |id: &_| meanwhile.iter().any(|it| it.players.contains(id));
                let playing = wish.member_ids().find(is_playing);
                return playing.map_or(Ok(court), |member| Err(Obstacle::Playing(member)));
            });
        }
        Err(closest)
    }

    /// Names a court and a time, and never who else is playing.
    fn explain(&self, obstacle: Option<Obstacle>, wish: &Wish) -> Reason {
        let named = self.facility.courts.iter().find(|it| Some(it.court_id) == wish.court_id);
        let (court, when) = (named.map_or("every court", |it| &it.details.name), wish.within);
        let (code, detail) = match obstacle {
            None => ("off_grid", format!("no {} minutes on the grid fit in {when}", wish.minutes)),
            Some(Obstacle::NoCourts) => ("no_court_free", "the club has no court for this".into()),
            Some(Obstacle::Past) => ("in_the_past", format!("too little is left of {when}")),
            Some(Obstacle::OutsideHours) => {
                ("opening_hours", format!("{when} is outside the opening hours of {court}"))
            }
            Some(Obstacle::Closed) => ("court_closed", format!("{court} is closed on {when}")),
            Some(Obstacle::Blocked) => ("court_blocked", format!("{court} is blocked on {when}")),
            Some(Obstacle::Taken) => ("no_court_free", format!("{court} is taken on {when}")),
            Some(Obstacle::Playing(member)) => {
                let detail = format!("a player already has a booking on {when}");
                return Reason::new("player_busy", detail).concerning(member);
            }
        };
        Reason::new(code, detail)
    }
}
