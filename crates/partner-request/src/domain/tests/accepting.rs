use BookingState::{Cancelled, Confirmed, Rejected};

use super::*;

fn accept_at(times: &str) -> Command {
    let Slot { start_time, end_time, .. } = slot(times);
    Command::Accept(Acceptance { times: Some((start_time, end_time)), ..acceptance(2) })
}

#[test]
fn the_first_to_accept_wins() {
    let pending = open().when(accept(OWNER)).then_refused("own_request");
    let pending = pending.when(accept(2)).then(&["RequestAcceptPending"]);
    pending.when(accept(3)).then_refused("request_busy");
    accepted().when(accept(3)).then_refused("already_accepted");
}

#[test]
fn chosen_times_keep_to_the_window_and_to_a_named_duration() {
    open().when(accept_at("17:30-18:30")).then_refused("outside_window");
    let chosen = open().when(accept_at("19:00-20:30"));
    let order = current(&chosen).order.as_ref().unwrap();
    assert_eq!((order.within, order.duration_minutes), (slot("19:00-20:30"), 90));

    let an_hour = opened(Post { duration_minutes: Some(60), ..post("18:00-21:00") });
    an_hour.when(accept_at("19:00-20:30")).then_refused("invalid_duration");
}

#[test]
fn only_levels_in_the_range_may_accept() {
    let (min_level, max_level) = (Level::from_tenths(30), Level::from_tenths(50));
    let at_level = |tenths| {
        let ranged = open_with(RequestWishes { min_level, max_level, ..RequestWishes::default() });
        ranged.when(Command::Accept(Acceptance { player: player(2, tenths), ..acceptance(2) }))
    };
    for tenths in [None, Some(29), Some(51)] {
        at_level(tenths).then_refused("level_out_of_range");
    }
    for tenths in [30, 50] {
        at_level(Some(tenths)).then(&["RequestAcceptPending"]);
    }
}

#[test]
fn a_failed_booking_reopens_the_request_while_its_window_can_be_played() {
    let reopened = open().when(accept(2)).when(cannot_pay(2, 2)).then(&["RequestRevertPending"]);
    assert_eq!(current(&reopened).players(), [member(OWNER)]);

    let full = Booking { window_playable: false, ..booking(3, Rejected) };
    reopened.when(accept(3)).when(Command::BookingAnswered(full)).then(&["RequestCancelled"]);
}

#[test]
fn a_request_ends_when_its_owner_cannot_pay() {
    let ended = open().when(accept(2)).when(cannot_pay(2, OWNER)).then(&["RequestCancelled"]);
    assert_eq!(reason(&ended), "insufficient_funds");
}

#[test]
fn a_cancellation_that_overtakes_its_confirmation_stands() {
    let ended = open().when(accept(2)).when(answer(2, Cancelled)).then(&["RequestCancelled"]);
    ended.when(answer(2, Confirmed)).then(&[]);
}

#[test]
fn doubles_fill_seat_by_seat_and_the_last_seat_books() {
    let game = open_with(doubles()).when(accept(2)).then(&["RequestJoined"]);
    let game = game.when(accept(2)).then_refused("already_joined");
    let game = game.when(accept(3)).when(Command::Leave(member(2))).then(&["RequestLeft"]);
    let game = game.when(accept_at("18:00-19:00")).then_refused("not_the_last_seat");
    let game = game.when(accept(4)).when(accept(5)).then(&["RequestAcceptPending"]);
    assert_eq!(current(&game).order.as_ref().unwrap().players, [1, 3, 4, 5].map(member));
    game.when(Command::Leave(member(3))).then_refused("request_busy");
}

#[test]
fn of_four_only_the_player_who_cannot_pay_loses_their_seat() {
    let full = open_with(doubles()).when(accept(2)).when(accept(3)).when(accept(4));
    assert_eq!(current(&full.when(cannot_pay(4, 2))).players(), [1, 3, 4].map(member));
}
