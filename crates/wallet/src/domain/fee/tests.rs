use std::collections::{HashMap, VecDeque};

use deuce_contracts::{Money, court::BookingState, wallet::AccountEvent};
use deuce_kernel::{
    Event,
    scenario::{Scenario, given},
};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use super::*;
use crate::domain::{account::Account, examples::*};

/// The players are numbered from 0, and the first is the owner.
fn booking(number: usize, shares: &[i32]) -> Booking {
    let players = Vec::from_iter((0..).map(MemberId::numbered).take(shares.len()));
    let share = |(id, amount): (&MemberId, &i32)| Share { member_id: *id, amount: money(*amount) };
    Booking {
        booking_id: BookingId::numbered(number as u128),
        club_id: CLUB,
        partner_request_id: None,
        from_waiting_list: false,
        ordered_at: NOW,
        shares: players.iter().zip(shares).map(share).collect(),
        players,
        guests: 0,
        state: BookingState::Pending,
        slot: "2027-07-06 18:00-19:00".parse().unwrap(),
        court_id: None,
        court_name: None,
        reason: None,
        refund: false,
        window_playable: false,
    }
}

#[test]
fn the_owner_is_named_before_any_other_player_who_cannot_pay() {
    let short = |member| (member, Refusal::conflict(INSUFFICIENT_FUNDS, ""));
    let blamed = |refused: &[_]| {
        let answer = answer(&booking(1, &[600, 600]), refused).unwrap();
        (answer.name(), answer.data().reason.as_ref().and_then(|reason| reason.member))
    };
    assert_eq!(blamed(&[]), ("FeesHeld", None));
    assert_eq!(blamed(&[short(BEN)]), ("FeesRefused", Some(BEN)));
    assert_eq!(blamed(&[short(BEN), short(ANN)]), ("FeesRefused", Some(ANN)));
}

#[test]
fn a_booking_is_answered_once_and_not_after_it_has_failed() {
    let booking = booking(1, &[600]);
    let held = answer(&booking, &[]).unwrap();
    given::<FeeAnswer>(NOW, [held.clone()]).when(held).then(&[]);
    assert_eq!(answer(&booking, &[(ANN, Refusal::conflict("nothing_held", ""))]), None);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Played,
    Failed,
    Refunded,
    CancelledLate,
}

fn history(booking: Booking, fate: Fate) -> Vec<ScheduleEvent> {
    use ScheduleEvent::*;
    let reserved = SessionReserved(booking.clone());
    let confirmed = SessionCreateSucceeded(booking.clone());
    match fate {
        Fate::Played => vec![reserved, confirmed],
        Fate::Failed => vec![reserved, SessionCreateFailed(booking)],
        Fate::CancelledLate => vec![reserved, confirmed, SessionCancelled(booking)],
        Fate::Refunded => {
            vec![reserved, confirmed, SessionCancelled(Booking { refund: true, ..booking })]
        }
    }
}

/// The accounts, with the runtime's promise that a step's first outcome stands.
#[derive(Default)]
struct Books {
    accounts: HashMap<MemberId, Scenario<Account>>,
    outcomes: HashMap<(MemberId, String), bool>,
    events: Vec<AccountEvent>,
}

impl Books {
    fn take(&mut self, Step { name, command }: Step) -> bool {
        let member_id = command.member_id;
        *self.outcomes.entry((member_id, name)).or_insert_with(|| {
            let account = self.accounts.remove(&member_id).unwrap().when(command);
            let succeeded = account.decision().is_ok();
            self.events.extend(account.decision().iter().flatten().cloned());
            self.accounts.insert(member_id, account);
            succeeded
        })
    }

    /// Runs the deliveries side by side, in the order that `turns` picks. Before those are used
    /// up, a delivery may also crash, and start again.
    fn deliver(&mut self, events: &[ScheduleEvent], turns: &[(Index, bool)]) {
        let of_event = |event| {
            let shares = ScheduleEvent::data(event).shares.iter();
            shares.map(move |share| VecDeque::from(steps(event, *share)))
        };
        let whole = Vec::from_iter(events.iter().flat_map(of_event));
        let mut running = whole.clone();
        for (turn, crashes) in turns {
            let turn = turn.index(whole.len());
            self.advance(&mut running[turn]);
            if *crashes {
                running[turn] = whole[turn].clone();
            }
        }
        for rest in running.iter_mut().rev() {
            while !rest.is_empty() {
                self.advance(rest);
            }
        }
    }

    fn advance(&mut self, rest: &mut VecDeque<Step>) {
        if rest.pop_front().is_some_and(|step| !self.take(step)) {
            rest.clear();
        }
    }

    fn amounts(&self, name: &str, booking_id: BookingId, member_id: MemberId) -> Vec<Money> {
        let about = (member_id, &Purpose::Booking { booking_id });
        let changes = self.events.iter().filter(|it| it.name() == name).map(AccountEvent::data);
        changes.filter(|it| (it.member_id, &it.purpose) == about).map(|it| it.amount).collect()
    }
}

fn fates() -> impl Strategy<Value = Fate> {
    prop::sample::select(&[Fate::Played, Fate::Failed, Fate::Refunded, Fate::CancelledLate][..])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn in_any_order_a_share_is_taken_once_refunded_at_most_once_and_never_left_held(
        funds in vec(0..3_000, 3),
        bookings in vec((vec(1..900, 1..=3), fates()), 1..5),
        turns in vec((any::<Index>(), prop::bool::weighted(0.2)), 0..120),
    ) {
        let mut books = Books::default();
        for (member_id, funds) in (0..).map(MemberId::numbered).zip(&funds) {
            books.accounts.insert(member_id, given(NOW, [adjust(*funds)]));
        }
        let bookings = bookings.iter().enumerate().map(|(n, (shares, fate))| (booking(n, shares), *fate));
        let bookings = Vec::from_iter(bookings);
        let events = Vec::from_iter(bookings.iter().flat_map(|(it, fate)| history(it.clone(), *fate)));
        books.deliver(&[events.clone(), events.clone()].concat(), &turns);

        let mut expected = Vec::from_iter(funds.iter().map(|funds| i64::from(*funds)));
        for (booking, fate) in &bookings {
            for (player, Share { member_id, amount }) in booking.shares.iter().enumerate() {
                let amounts = |name| books.amounts(name, booking.booking_id, *member_id);
                let held = amounts("AmountHeld");
                prop_assert!(held.len() <= 1);
                let due = bookings.iter().filter_map(|(it, _)| it.shares.get(player));
                let affords_all = due.map(|it| it.amount.get()).sum::<i64>() <= funds[player].into();
                let taken = *fate != Fate::Failed && (affords_all || !held.is_empty());
                let refunded = taken && *fate == Fate::Refunded;
                prop_assert_eq!(amounts("FeeCaptured"), Vec::from_iter(taken.then_some(-*amount)));
                prop_assert_eq!(amounts("FeeRefunded"), Vec::from_iter(refunded.then_some(*amount)));
                expected[player] -= if taken && !refunded { amount.get() } else { 0 };
            }
        }
        for (member_id, balance) in (0..).map(MemberId::numbered).zip(expected) {
            let account = &books.accounts[&member_id].state;
            prop_assert_eq!((account.balance.get(), account.held), (balance, Money::ZERO));
        }
        prop_assert!(books.events.iter().all(|it| it.data().balance >= it.data().held));

        let before = books.events.len();
        books.deliver(&events, &turns);
        prop_assert_eq!(books.events.len(), before, "the whole history again changes nothing");
    }
}
