use std::collections::HashSet;

use deuce_kernel::Event;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{matching::seeker, *};
use crate::domain::pool::{Pool, PoolEvent};

/// Few members, attempts and versions, so that late and repeated answers are common.
fn any_command() -> impl Strategy<Value = Command> {
    (0..40, 1..6u128, 1..6u128).prop_map(|(kind, one, other)| match kind {
        0 => cancel(one),
        1 => lock(one, NOW),
        2 => answer(one, BookingState::Cancelled),
        3..6 => move_to(&format!("1{one}:00-20:00")),
        6..12 => checked(one as u32, (other == 1).then_some("no_court_free")),
        12..15 => Command::TimeOut { version: (one * other) as u64 },
        15..17 => Command::Leave(member(one)),
        17..20 => answer(one, BookingState::Confirmed),
        20..28 => cannot_pay(one, other),
        _ => accept(one),
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn seats_follow_the_state_and_no_booking_is_dropped_in_silence(
        doubles: bool,
        commands in vec(any_command(), 50),
    ) {
        let mut scenario = open_with(RequestWishes { doubles, ..RequestWishes::default() });
        for command in commands {
            let (before, from_court) =
                (current(&scenario).clone(), matches!(command, Command::BookingAnswered(_)));
            scenario = scenario.when(command);
            let Some(event) = scenario.decision().iter().flatten().next() else { continue };
            let after = event.data();
            prop_assert_ne!(before.state, RequestState::Cancelled, "{}", event.name());

            let holds = matches!(after.state, RequestState::AcceptPending | RequestState::Accepted);
            let players: HashSet<_> = after.players().into_iter().collect();
            if after.state != RequestState::Cancelled {
                prop_assert_eq!(players.len() == after.wishes.players(), holds);
            }
            let dropped = before.booking_id().filter(|_| !holds && !from_court);
            prop_assert_eq!(after.withdrawal.as_ref().map(|it| it.booking_id), dropped);
        }
    }

    #[test]
    fn the_pool_matches_each_request_once_and_leaves_no_pair_waiting(
        seekers in vec((10..20, 1..4, 1..9u128), 40),
    ) {
        let (mut pool, mut waiting) = (given::<Pool>(NOW, []), vec![]);
        for (number, (start, hours, owner)) in (1..).zip(seekers) {
            let times = format!("{start}:00-{}:00", start + hours);
            pool = pool.when(seeker(number, &times, |request| request.owner = member(owner)));
            let fits = |(_, other, window): &(u128, u128, Slot)| {
                *other != owner && window.overlaps(&slot(&times))
            };
            match (waiting.iter().position(fits), pool.events()) {
                (None, [PoolEvent::PoolEntered(_)]) => waiting.push((number, owner, slot(&times))),
                (Some(oldest), [PoolEvent::MatchFound(matched)]) => {
                    let ids = matched.requests.iter().map(|it| it.partner_request_id);
                    let pair = [waiting.remove(oldest).0, number].map(RequestId::numbered);
                    prop_assert!(ids.eq(pair));
                }
                unexpected => prop_assert!(false, "{unexpected:?}"),
            }
        }
    }
}
