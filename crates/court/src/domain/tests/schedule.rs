use deuce_contracts::{Reason, RequestId, court::Booking};
use deuce_kernel::scenario::{Scenario, given};

use super::*;
use crate::domain::schedule::{Canceller, Command, Schedule, unplaced};

fn book(number: u128, terms: &Terms, when: &str, players: &[u128]) -> Command {
    Command::Book(order(number, terms, wish(when, players)))
}

/// An hour inside `within`, for a request whose window is 17:00 to 20:00.
fn accept(number: u128, terms: &Terms, within: &str, players: &[u128]) -> Order {
    let origin = Origin::Request { id: RequestId::numbered(number), window: slot("17:00-20:00") };
    Order { origin, ..order(number, terms, Wish { minutes: 60, ..wish(within, players) }) }
}

fn player_at(time: &str, deadline_hours: u16) -> Canceller {
    let (at, zone) = (time.parse().unwrap(), terms(0, 0).zone);
    Canceller::Player { member: member(1), at, deadline_hours, zone }
}

fn manager() -> Canceller {
    Canceller::Other(Reason::new("cancelled_by_manager", ""))
}

fn withdraw(number: u128) -> Command {
    let asked = unplaced(id(number), CLUB, vec![member(1)], slot("17:00-20:00"), NOW);
    Command::Withdraw(asked.into(), manager())
}

fn booking(scenario: &Scenario<Schedule>) -> Booking {
    scenario.events()[0].data().clone()
}

/// The code of the reason, or `booked`.
fn verdict(history: impl IntoIterator<Item = Command>) -> String {
    booking(&given(NOW, history)).reason.map_or("booked".into(), |reason| reason.code)
}

#[test]
fn a_free_booking_is_confirmed_at_once_and_a_paid_one_waits_for_its_fee() {
    given::<Schedule>(NOW, [book(1, &terms(1, 0), "18:00-19:00", &[1])])
        .then(&["SessionCreateSucceeded"]);
    given::<Schedule>(NOW, [book(1, &terms(1, 1200), "18:00-19:00", &[1])])
        .then(&["SessionReserved"])
        .when(Command::Confirm(id(1)))
        .then(&["SessionCreateSucceeded"])
        .when(Command::Reject(id(1), Reason::new("timed_out", "")))
        .then(&[]);
}

#[test]
fn a_refused_fee_frees_the_court_and_a_late_hold_does_not_take_it_back() {
    let terms = terms(1, 1200);
    given::<Schedule>(NOW, [book(1, &terms, "18:00-19:00", &[1])])
        .when(Command::Reject(id(1), Reason::new("insufficient_funds", "")))
        .then(&["SessionCreateFailed"])
        .when(Command::Confirm(id(1)))
        .then(&[])
        .when(book(2, &terms, "18:00-19:00", &[2]))
        .then(&["SessionReserved"]);
}

#[test]
fn bookings_may_touch_but_not_overlap() {
    let terms = terms(1, 0);
    let after = |when| verdict([book(1, &terms, "09:00-10:00", &[1]), book(2, &terms, when, &[2])]);
    assert_eq!(after("10:00-11:00"), "booked");
    assert_eq!(after("09:30-10:30"), "no_court_free");
}

#[test]
fn nobody_plays_on_two_courts_at_once() {
    let terms = terms(2, 0);
    let history =
        [book(1, &terms, "09:00-10:00", &[1, 2]), book(2, &terms, "09:30-10:30", &[3, 2])];
    let reason = booking(&given(NOW, history)).reason.unwrap();
    assert_eq!((&*reason.code, reason.member), ("player_busy", Some(member(2))));
}

#[test]
fn an_order_gets_the_earliest_slot_on_any_court_in_which_all_can_play() {
    let terms = terms(2, 0);
    let accepted = Command::Book(accept(2, &terms, "17:00-20:00", &[1, 2]));
    let booked = booking(&given(NOW, [book(1, &terms, "17:00-17:30", &[2]), accepted]));
    assert_eq!((booked.slot, booked.court_id), (slot("17:30-18:30"), Some(CourtId::numbered(1))));
}

#[test]
fn a_rejected_order_says_whether_its_window_can_still_be_played() {
    let terms = terms(1, 0);
    for (taken, playable) in [("17:00-19:00", true), ("17:00-19:30", false)] {
        let accepted = Command::Book(accept(2, &terms, "17:00-18:00", &[1, 2]));
        let scenario = given(NOW, [book(1, &terms, taken, &[3]), accepted]);
        assert_eq!(booking(&scenario.then(&["SessionCreateFailed"])).window_playable, playable);
    }
}

#[test]
fn a_window_is_lost_when_its_owner_may_not_book_but_not_when_a_partner_may_not() {
    for (capped, playable) in [(1, false), (2, true)] {
        let objection = Some(Reason::new("max_active_bookings", "").concerning(member(capped)));
        let order = Order { objection, ..accept(1, &terms(1, 0), "17:00-20:00", &[1, 2]) };
        assert_eq!(booking(&given(NOW, [Command::Book(order)])).window_playable, playable);
    }
}

#[test]
fn a_refusal_names_its_rule_and_a_manager_may_override_it() {
    let mut terms = terms(1, 0).with(|facility| {
        facility.courts[0].details.hours = from_json(json!({"wednesday": null}));
        let training = json!({"from": "2027-03-02", "weekdays": ["tuesday"], "endTime": "08:00"});
        facility.blocks.push(block(1, training));
    });
    (terms.rules.min_duration_minutes, terms.rules.max_duration_minutes) = (Some(60), Some(120));
    for (when, code) in [
        ("18:00-18:30", "min_duration"),
        ("18:00-20:30", "max_duration"),
        ("2027-05-01 18:00-19:00", "advance_days"),
        ("2027-03-03 18:00-19:00", "opening_hours"),
        ("2027-04-06 07:30-08:30", "court_blocked"),
        ("2027-04-30 18:00-19:00", "booked"),
    ] {
        assert_eq!(verdict([book(1, &terms, when, &[1])]), code);
        let overriding = Wish { overrides: true, ..wish(when, &[1]) };
        assert_eq!(verdict([Command::Book(order(1, &terms, overriding))]), "booked");
    }
}

#[test]
fn not_even_a_manager_books_a_closed_court() {
    let holiday = block(1, json!({"kind": "holiday", "from": "2027-03-02"}));
    let terms = terms(1, 0).with(|facility| facility.blocks.push(holiday));
    let overriding = Wish { overrides: true, ..wish("18:00-19:00", &[1]) };
    assert_eq!(verdict([Command::Book(order(1, &terms, overriding))]), "court_closed");
}

#[test]
fn malformed_times_are_refused_and_leave_no_booking() {
    for (when, code) in [
        ("19:00-18:00", "reversed_times"),
        ("18:10-19:10", "off_grid"),
        ("2027-03-01 08:30-09:30", "in_the_past"),
        ("2027-03-28 02:30-04:00", "skipped_time"),
    ] {
        given::<Schedule>(NOW, []).when(book(1, &terms(1, 0), when, &[1])).then_refused(code);
    }
}

#[test]
fn a_player_is_refunded_up_to_the_deadline_and_cannot_cancel_once_play_has_begun() {
    let booked = || {
        let paid = book(1, &terms(1, 1200), "18:00-19:00", &[1]);
        given::<Schedule>(NOW, [paid, Command::Confirm(id(1))])
    };
    let outcome = |canceller| {
        let cancelled = booking(&booked().when(Command::Cancel(id(1), canceller)));
        (cancelled.refund, cancelled.reason.unwrap().code)
    };
    assert_eq!(outcome(player_at("2027-03-02T15:00Z", 2)), (true, "cancelled_by_player".into()));
    assert_eq!(outcome(player_at("2027-03-02T15:01Z", 2)), (false, "cancel_deadline".into()));
    booked()
        .when(Command::Cancel(id(1), player_at("2027-03-02T17:00Z", 0)))
        .then_refused("already_started")
        .when(Command::Cancel(id(1), manager()))
        .then(&["SessionCancelled"])
        .when(Command::Cancel(id(1), manager()))
        .then_refused("wrong_state");
}

#[test]
fn a_withdrawal_that_overtakes_its_order_makes_it_fail() {
    let scenario = given::<Schedule>(NOW, [withdraw(1)])
        .then(&["SessionWithdrawn"])
        .when(withdraw(1))
        .then(&[])
        .when(Command::Book(accept(1, &terms(1, 0), "17:00-20:00", &[1, 2])))
        .then(&["SessionCreateFailed"]);
    assert_eq!(json!(scenario.state), json!(Schedule::default()));
}

#[test]
fn an_order_or_a_withdrawal_that_comes_again_changes_nothing() {
    let accepted = || Command::Book(accept(1, &terms(2, 0), "17:00-20:00", &[1, 2]));
    given::<Schedule>(NOW, [accepted(), accepted()])
        .then(&[])
        .when(withdraw(1))
        .then(&["SessionCancelled"])
        .when(withdraw(1))
        .then(&[])
        .when(accepted())
        .then(&[]);
}

#[test]
fn rejected_attempts_leave_nothing_in_the_state() {
    let terms = terms(1, 0);
    let rush = |size| (1..=size).map(|number| book(number, &terms, "18:00-19:00", &[number]));
    let state = |size| json!(given::<Schedule>(NOW, rush(size)).state);
    assert_eq!(state(50), state(1));
}

#[test]
fn a_waiting_entry_that_does_not_fit_is_not_rejected() {
    let terms = terms(1, 0);
    let entry =
        Order { origin: Origin::WaitingList, ..order(2, &terms, wish("18:00-19:00", &[2])) };
    let scenario = given::<Schedule>(NOW, [book(1, &terms, "18:00-19:00", &[1])])
        .when(Command::Book(entry.clone()))
        .then(&[])
        .when(Command::Cancel(id(1), manager()))
        .when(Command::Book(entry));
    assert!(booking(&scenario).from_waiting_list);
}
