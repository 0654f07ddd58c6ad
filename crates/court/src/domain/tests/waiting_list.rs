use deuce_kernel::scenario::given;

use super::*;
use crate::domain::waiting_list::{Command, WaitingEntry, WaitingList, WaitingState};

fn join(number: u128, owner: u128, hour: u128) -> Command {
    let entry = WaitingEntry {
        entry_id: id(number),
        club_id: CLUB,
        state: WaitingState::Waiting,
        players: vec![member(owner)],
        guests: 0,
        within: slot(&format!("{hour}:00-{hour}:30")),
        duration_minutes: 30,
        court_id: None,
    };
    Command::Join(entry)
}

#[test]
fn an_entry_is_served_once_and_can_then_no_longer_be_left() {
    given::<WaitingList>(NOW, [join(1, 1, 18), Command::Serve(id(1))])
        .then(&["WaitingListServed"])
        .when(Command::Serve(id(1)))
        .then(&[])
        .when(Command::Leave(id(1)))
        .then_refused("wrong_state");
}

#[test]
fn a_member_waits_once_for_a_time_and_for_five_times_a_day() {
    given::<WaitingList>(NOW, (10..15).map(|hour| join(hour, 1, hour)))
        .when(join(1, 1, 10))
        .then_refused("already_waiting")
        .when(join(1, 1, 18))
        .then_refused("waiting_list_full")
        .when(join(1, 2, 10))
        .then(&["WaitingListJoined"]);
}

#[test]
fn an_entry_that_was_left_cannot_be_served() {
    given::<WaitingList>(NOW, [join(1, 1, 18), Command::Leave(id(1))])
        .when(Command::Serve(id(1)))
        .then_refused("no_longer_waiting");
}
