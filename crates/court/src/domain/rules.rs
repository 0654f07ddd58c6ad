//! A club's booking rules.

use deuce_contracts::{
    ClubId,
    court::{ClubRules, Rules, RulesEvent},
};
use deuce_kernel::{Aggregate, Decision, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::require;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rulebook(pub Rules);

/// Rewrites some of the rules, and leaves the others as they are when it is decided.
pub struct Amend(pub ClubId, pub Box<dyn Fn(Rules) -> Rules + Send + Sync>);

impl Aggregate for Rulebook {
    type Id = ClubId;
    type Command = Amend;
    type Event = RulesEvent;

    fn decide(&self, Amend(club_id, amend): &Amend, _: Timestamp) -> Decision<RulesEvent> {
        let rules = amend(self.0);
        check(&rules)?;
        let changed = RulesEvent::RulesChanged(ClubRules { club_id: *club_id, rules });
        Ok(Vec::from_iter((rules != self.0).then_some(changed)))
    }

    fn evolve(&mut self, event: &RulesEvent) {
        self.0 = event.data().rules;
    }
}

fn check(rules: &Rules) -> Result<(), Refusal> {
    for (field, value, least, most) in [
        ("slotMinutes", Some(rules.slot_minutes), 5, 240),
        ("minDurationMinutes", rules.min_duration_minutes, 5, 1440),
        ("maxDurationMinutes", rules.max_duration_minutes, 5, 1440),
        ("advanceDays", Some(rules.advance_days), 0, 3660),
        ("cancelDeadlineHours", Some(rules.cancel_deadline_hours), 0, 8784),
        ("maxActiveBookings", rules.max_active_bookings, 1, 1000),
    ] {
        let fits = value.is_none_or(|value| (least..=most).contains(&value));
        require(fits, format_args!("{field} must be from {least} to {most}"))?;
    }
    let shortest = rules.min_duration_minutes.unwrap_or(1).next_multiple_of(rules.slot_minutes);
    require(
        rules.max_duration_minutes.is_none_or(|longest| longest >= shortest),
        format_args!(
            "maxDurationMinutes must be at least {shortest}, the shortest booking that \
             slotMinutes and minDurationMinutes allow"
        ),
    )
}
