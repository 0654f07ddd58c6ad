use std::sync::Arc;

use jiff::SignedDuration;

use super::*;
use crate::domain::pool::{Entry, Pool, PoolCommand, PoolEvent};

/// Request `number` of member `number`, who is of level 4 and likes member 1. Higher is younger.
pub fn seeker(number: u128, times: &str, change: impl FnOnce(&mut PartnerRequest)) -> PoolCommand {
    let post = Post { id: RequestId::numbered(number), owner: member(number), ..post(times) };
    let mut request = current(&opened(post)).clone();
    request.posted_at += SignedDuration::from_secs(number as i64);
    change(&mut request);
    let level = Level::from_tenths(40);
    let party = request.party().into_iter().map(|member_id| Player { member_id, level }).collect();
    let entry = Arc::new(Entry::new(&request, 2, party, &[member(1)]));
    PoolCommand::Enter { entry, booking_id: BookingId::numbered(7) }
}

fn plain(number: u128, times: &str) -> PoolCommand {
    seeker(number, times, |_| ())
}

fn for_four(number: u128, times: &str) -> PoolCommand {
    seeker(number, times, |request| request.wishes.doubles = true)
}

fn found(pool: &Scenario<Pool>) -> RequestMatch {
    let [PoolEvent::MatchFound(matched)] = pool.events() else { panic!("{:?}", pool.events()) };
    matched.clone()
}

fn match_with(other: u128) -> RequestMatch {
    found(&given(NOW, [plain(1, "18:00-21:00"), plain(other, "18:00-21:00")]))
}

fn unmatch(booked: Option<Booked>, reason: Reason) -> Command {
    Command::Unmatch { matched: match_with(2), booked, reason }
}

fn younger() -> Scenario<Request> {
    opened(Post { id: RequestId::numbered(2), owner: member(2), ..post("18:00-21:00") })
}

#[test]
fn a_newcomer_plays_the_oldest_who_fits_in_the_time_they_share() {
    let waiting = [plain(3, "20:00-22:00"), plain(2, "18:00-20:00"), plain(1, "16:00-18:30")];
    let order = found(&given(NOW, waiting).when(plain(4, "18:30-22:00"))).order;
    assert_eq!((order.players, order.within), (vec![member(2), member(4)], slot("18:30-20:00")));
}

#[test]
fn wishes_must_be_met_both_ways() {
    let misfits: [fn(&mut PartnerRequest); 6] = [
        |request| request.owner = member(2),
        |request| request.duration_minutes = 90,
        |request| request.wishes.doubles = true,
        |request| request.wishes.min_level = Level::from_tenths(41),
        |request| request.wishes.max_level = Level::from_tenths(39),
        |request| request.wishes.favourites_only = true,
    ];
    for misfit in misfits {
        let (one, other) = (plain(2, "18:00-21:00"), seeker(3, "18:00-21:00", misfit));
        given::<Pool>(NOW, [one.clone(), other.clone()]).then(&["PoolEntered"]);
        given::<Pool>(NOW, [other, one]).then(&["PoolEntered"]);
    }
    let picky = seeker(3, "18:00-21:00", |request| request.wishes.favourites_only = true);
    given::<Pool>(NOW, [picky, plain(1, "18:00-21:00")]).then(&["MatchFound"]);
}

#[test]
fn shared_time_that_has_passed_makes_no_match() {
    let pool = given::<Pool>(NOW, [plain(1, "18:00-19:00")]).at(at("18:01"));
    pool.when(plain(2, "18:00-21:00")).then(&["PoolEntered"]);
}

#[test]
fn a_pair_that_failed_is_not_tried_again() {
    let failed = |number| {
        seeker(number, "18:00-21:00", |it| it.failed_matches = vec![BookingId::numbered(5)])
    };
    let pool = given::<Pool>(NOW, [failed(1), failed(2)]).then(&["PoolEntered"]);
    assert_eq!(found(&pool.when(plain(3, "18:00-21:00"))).order.players, [1, 3].map(member));
}

#[test]
fn four_are_found_even_when_the_oldest_fits_only_the_newcomer() {
    let late = (2..=4).map(|number| for_four(number, "19:00-21:00"));
    let pool = given(NOW, [for_four(1, "17:00-18:00")].into_iter().chain(late));
    let order = found(&pool.when(for_four(5, "17:00-20:00"))).order;
    assert_eq!(
        (order.players, order.within),
        ([2, 3, 4, 5].map(member).into(), slot("19:00-20:00"))
    );
}

#[test]
fn one_members_many_requests_do_not_keep_others_from_a_four() {
    let of_member_one = |request: &mut PartnerRequest| {
        (request.owner, request.wishes.doubles) = (member(1), true);
    };
    let flood = (1..=60).map(|number| seeker(number, "18:00-21:00", of_member_one));
    let pool = given(NOW, flood.chain((61..=63).map(|number| for_four(number, "18:00-21:00"))));
    assert_eq!(found(&pool).order.players, [1, 61, 62, 63].map(member));
}

#[test]
fn a_late_word_of_leaving_does_not_remove_a_newer_entry() {
    let partner_request_id = RequestId::numbered(1);
    let leave = |version| PoolCommand::Leave(RequestVersion { partner_request_id, version });
    let pool = given::<Pool>(NOW, [plain(1, "18:00-21:00")]);
    pool.when(leave(1)).then(&[]).when(leave(3)).then(&["PoolLeft"]);
}

#[test]
fn a_request_is_locked_for_one_match_and_only_the_oldest_orders() {
    let held = younger().when(Command::Match(match_with(2))).then(&["RequestMatched"]);
    assert_eq!(current(&held).order, None);
    let oldest = open().when(Command::Match(match_with(2))).then(&["RequestAcceptPending"]);
    oldest.when(Command::Match(match_with(3))).then_refused("match_dissolved");
}

#[test]
fn a_match_that_dissolves_before_a_lock_cannot_take_it_afterwards() {
    let spared = open().when(unmatch(None, dissolved())).then(&["RequestOpened"]);
    spared.when(Command::Match(match_with(2))).then_refused("match_dissolved");
}

#[test]
fn when_one_side_fails_the_other_reopens_but_a_booked_match_ends_as_one() {
    let held = || younger().when(Command::Match(match_with(2)));
    let broke = |who| Reason::new("insufficient_funds", "").concerning(member(who));
    let reopened = held().when(unmatch(None, broke(1))).then(&["RequestRevertPending"]);
    assert_eq!(current(&reopened).failed_matches, [BookingId::numbered(7)]);
    held().when(unmatch(None, broke(2))).then(&["RequestCancelled"]);

    let booked = current(&accepted()).booked.clone();
    held().when(unmatch(booked, dissolved())).then(&["RequestCancelled"]);
}
