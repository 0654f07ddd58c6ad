use std::collections::HashMap;

use deuce_contracts::Reason;
use deuce_kernel::{Event, scenario::given};
use proptest::{
    collection::vec,
    prelude::*,
    sample::subsequence,
    test_runner::{Config, RngSeed},
};

use super::{prices::shares, *};
use crate::domain::schedule::{Canceller, Command, Schedule};

/// Few ids, members and hours, so that repeats and clashes are common.
fn any_command() -> impl Strategy<Value = Command> {
    let reason = || Reason::new("any", "");
    let wishes = (10..16, 1..4, subsequence(vec![1, 2, 3, 4, 5, 6], 1..=2), 0..2i64);
    (0..6, 0..25u128, wishes).prop_map(move |(kind, number, (start, hours, players, paid))| {
        let wish = wish(&format!("{start}:00-{}:00", start + hours), &players);
        match kind {
            0 => Command::Confirm(id(number)),
            1 => Command::Reject(id(number), reason()),
            2 => Command::Cancel(id(number), Canceller::Other(reason())),
            _ => Command::Book(order(number, &terms(2, paid * 900), Wish { minutes: 60, ..wish })),
        }
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_court_and_no_player_is_booked_twice(commands in vec(any_command(), 60)) {
        let mut scenario = given::<Schedule>(NOW, []);
        for command in commands {
            scenario = scenario.when(command);
            let live = &scenario.state.live;
            for (index, one) in live.iter().enumerate() {
                for other in live[..index].iter().filter(|other| other.slot.overlaps(&one.slot)) {
                    prop_assert_ne!(one.court_id, other.court_id);
                    prop_assert!(!one.players.iter().any(|player| other.players.contains(player)));
                }
            }
        }
    }

    #[test]
    fn a_booking_that_has_a_court_only_moves_forward(commands in vec(any_command(), 60)) {
        let (mut scenario, mut last) = (given::<Schedule>(NOW, []), HashMap::new());
        for command in commands {
            scenario = scenario.when(command);
            let events = scenario.decision().iter().flatten();
            for event in events.filter(|event| event.data().court_id.is_some()) {
                let step = (last.insert(event.data().booking_id, event.name()), event.name());
                prop_assert!(matches!(
                    step,
                    (None, "SessionReserved" | "SessionCreateSucceeded")
                        | (Some("SessionReserved"), "SessionCreateSucceeded" | "SessionCreateFailed")
                        | (Some("SessionReserved" | "SessionCreateSucceeded"), "SessionCancelled")
                ), "{step:?}");
            }
        }
    }

    #[test]
    fn shares_add_up_to_the_price(price in 0..1_000_000_000i64, hours in 1..9i64, size in 1..=8usize) {
        let wish = wish(&format!("10:00-1{hours}:00"), &[1, 2, 3, 4, 5, 6, 7, 8][..size]);
        let shares = shares(&terms(1, price), &wish);
        prop_assert_eq!(shares.iter().sum::<i64>(), price * hours);
        prop_assert!(shares.iter().all(|share| (0..size as i64).contains(&(shares[0] - share))));
    }
}
