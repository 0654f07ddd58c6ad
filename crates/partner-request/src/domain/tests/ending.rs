use super::*;

fn by_player(scenario: &Scenario<Request>) -> Option<MemberId> {
    current(scenario).withdrawal.as_ref().expect("the booking is withdrawn").by_player
}

fn clash(who: u128, games: &[&str]) -> Command {
    let (player, booking_id) = (member(who), BookingId::numbered(2));
    let games = games.iter().map(|times| Game { player, booking_id, slot: slot(times) });
    Command::Clash { player, games: games.collect() }
}

#[test]
fn either_player_may_cancel_until_play_begins() {
    let game = accepted().when(cancel(3)).then_refused("forbidden");
    let game = game.when(cancel(2)).then(&["RequestCancelled"]);
    assert_eq!(by_player(&game), Some(member(2)));
    game.when(cancel(OWNER)).then_refused("already_cancelled");
    accepted().at(at("18:00")).when(cancel(OWNER)).then_refused("already_started");
}

#[test]
fn the_cancellation_deadline_spares_a_manager_and_a_booking_not_yet_made() {
    let manager = Command::Cancel { by: member(9), is_manager: true, zone: calendar().zone };
    assert_eq!(by_player(&accepted().when(manager)), None);
    assert_eq!(by_player(&open().when(accept(2)).when(cancel(OWNER))), None);
}

#[test]
fn a_booking_that_takes_too_long_is_withdrawn_and_its_late_answers_are_ignored() {
    let pending = open().when(accept(2)).when(Command::TimeOut { version: 2 }).then(&[]);
    let reopened = pending.when(Command::TimeOut { version: 3 }).then(&["RequestRevertPending"]);
    assert_eq!((reason(&reopened), by_player(&reopened)), ("timed_out", None));
    let reopened = reopened.when(clash(OWNER, &["18:00-21:00"])).then(&[]);
    reopened.when(accept(3)).when(answer(2, BookingState::Confirmed)).then(&[]);
}

#[test]
fn a_check_that_takes_too_long_ends_a_new_request_but_only_undoes_a_change() {
    let posted = given::<Request>(NOW, [Command::Post(post("18:00-21:00"))]);
    posted.when(Command::TimeOut { version: 1 }).then(&["RequestCancelled"]);
    let changed = open().when(move_to("08:00-09:00"));
    changed.when(Command::TimeOut { version: 3 }).then(&["RequestOpened"]);
}

#[test]
fn an_open_request_expires_after_the_last_possible_start() {
    assert_eq!(due_at(current(&open()), NOW), Some(at("20:00")));
    let late = open().at(at("20:01")).when(accept(2)).then_refused("expired");
    assert_eq!(reason(&late.when(Command::TimeOut { version: 2 })), "expired");
}

#[test]
fn a_lock_ends_what_is_upcoming_and_frees_a_seat_in_what_is_not_full() {
    accepted().when(lock(2, NOW)).then(&["RequestCancelled"]);
    accepted().when(lock(3, NOW)).then(&[]);
    accepted().at(at("18:30")).when(lock(2, NOW)).then(&[]);
    open_with(doubles()).when(accept(2)).when(lock(2, NOW)).then(&["RequestLeft"]);
}

#[test]
fn an_old_lock_spares_what_was_posted_or_joined_after_it() {
    open().when(lock(OWNER, Timestamp::UNIX_EPOCH)).then(&[]);
    open().at(at("08:00")).when(accept(2)).when(lock(2, at("07:00"))).then(&[]);
}

#[test]
fn other_games_end_a_request_only_once_they_leave_no_gap_for_it() {
    let offer = open().when(clash(OWNER, &["17:00-19:00", "20:00-22:00"])).then(&[]);
    let offer = offer.when(clash(OWNER, &["18:30-19:30", "20:00-20:30"]));
    assert_eq!(reason(&offer.then(&["RequestCancelled"])), "booked_elsewhere");
    open_with(doubles()).when(accept(2)).when(clash(2, &["18:00-21:00"])).then(&["RequestLeft"]);
}
