use deuce_kernel::scenario::given;
use jiff::SignedDuration;

use super::*;
use crate::domain::agenda::{Agenda, Command};

/// A day after `NOW`.
const END: Timestamp = Timestamp::constant(1_803_974_400, 0);

fn claim(number: u128, cap: u16) -> Command {
    Command::Claim { booking_id: id(number), date: slot("18:00-19:00").date, cap }
}

fn count(number: u128) -> Command {
    Command::Count { booking_id: id(number), date: slot("18:00-19:00").date, until: END }
}

fn release(number: u128) -> Command {
    Command::Release { booking_id: id(number), date: slot("18:00-19:00").date, until: END }
}

#[test]
fn claims_and_earlier_bookings_both_count_towards_the_cap() {
    given::<Agenda>(NOW, [count(1), claim(2, 3), count(2), claim(3, 3)])
        .when(claim(3, 3))
        .then(&[])
        .when(claim(4, 3))
        .then_refused("max_active_bookings")
        .when(Command::Unclaim(id(3)))
        .when(claim(4, 3))
        .then(&["PlaceClaimed"]);
}

#[test]
fn a_release_that_overtakes_its_booking_wins() {
    given::<Agenda>(NOW, [release(1), count(1)])
        .then(&[])
        .when(claim(2, 1))
        .then(&["PlaceClaimed"]);
}

#[test]
fn a_claim_that_is_never_confirmed_lapses() {
    let later = NOW + SignedDuration::from_mins(5);
    given::<Agenda>(NOW, [claim(1, 1)]).at(later).when(claim(2, 1)).then(&["PlaceClaimed"]);
}

#[test]
fn a_booking_that_has_ended_is_forgotten() {
    let scenario = given::<Agenda>(NOW, [count(1), release(2)]).at(END).when(claim(3, 1));
    assert_eq!(json!(scenario.state).as_array().unwrap().len(), 1);
    scenario.when(count(1)).then(&[]);
}
