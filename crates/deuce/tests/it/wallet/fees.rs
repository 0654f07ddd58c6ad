use deuce_testkit::{day, eventually};
use futures::future::join_all;

use super::*;
use crate::app::Backend;

on_both_backends!(
    each_player_pays_a_share_and_a_manager_cancelling_refunds_it_once,
    a_share_that_is_one_cent_short_changes_nothing,
    a_late_cancellation_leaves_the_fee_with_the_club,
    racing_bookings_spend_a_balance_once,
    a_booking_cancelled_at_once_costs_nothing,
);

/// An hour on the day after tomorrow.
pub fn book(owner: &Player, partners: &[&Player], hour: u8) -> Call {
    let players = Vec::from_iter(partners.iter().map(|partner| &partner.id));
    let (start, end) = (format!("{hour:02}:00"), format!("{:02}:00", hour + 1));
    let body = json!({"date": day(2), "startTime": start, "endTime": end, "players": players});
    owner.post("/bookings", body)
}

pub fn cancel(caller: &Client, booking: &Value) -> Call {
    caller.act(format!("/bookings/{}/cancel", text(&booking["bookingId"])))
}

/// A GET waits for the wallet's reactions, but only for a moment, which a busy machine can miss.
pub async fn settles_at(holder: &Player, balance: i64) {
    let settled = || async { (figures(holder, holder).await == (balance, 0)).then_some(()) };
    eventually(&format!("the balance is {balance}, with nothing held"), settled).await;
}

async fn each_player_pays_a_share_and_a_manager_cancelling_refunds_it_once(backend: Backend) {
    let club = backend.club().await;
    club.court(1201).await;
    let (ann, ben) = (funded(&club, 1000).await, funded(&club, 600).await);
    let booking = book(&ann, &[&ben], 18).wait().await.expect(201);
    assert_eq!(booking["state"], "CONFIRMED");
    settles_at(&ann, 399).await;
    settles_at(&ben, 0).await;
    assert_eq!(ann.items(wallet(&ann, "/entries")).await[0]["bookingId"], booking["bookingId"]);

    join_all((0..5).map(|_| cancel(&club.operator, &booking).into_future())).await;
    settles_at(&ann, 1000).await;
    settles_at(&ben, 600).await;
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 1000", "FEE -601", "REFUND 601"]);
    assert_eq!(statement(&ben, &ben).await, ["CREDIT 600", "FEE -600", "REFUND 600"]);
}

async fn a_share_that_is_one_cent_short_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    club.court(1200).await;
    let (ann, ben) = (funded(&club, 600).await, funded(&club, 599).await);
    for (owner, partner) in [(&ann, &ben), (&ben, &ann)] {
        let booking = book(owner, &[partner], 18).wait().await.expect(201);
        assert_eq!(booking["state"], "REJECTED");
        assert_eq!(booking["reason"], "insufficient_funds");
        settles_at(&ann, 600).await;
        settles_at(&ben, 599).await;
    }
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 600"]);

    club.operator.put(wallet(&ben, "/credit-line"), amount(1)).await.expect(200);
    assert_eq!(book(&ann, &[&ben], 18).wait().await.expect(201)["state"], "CONFIRMED");
    settles_at(&ben, -1).await;
}

async fn a_late_cancellation_leaves_the_fee_with_the_club(backend: Backend) {
    let club = backend.club().await;
    club.court(800).await;
    club.operator.put(club.path("/rules"), json!({"cancelDeadlineHours": 96})).await.expect(200);
    let ann = funded(&club, 2000).await;
    let late = book(&ann, &[], 18).wait().await.expect(201);
    cancel(&ann, &late).await.expect(200);
    // By the time that a later booking is paid, the wallet has seen the cancellation.
    book(&ann, &[], 18).wait().await.expect(201);
    settles_at(&ann, 400).await;
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 2000", "FEE -800", "FEE -800"]);
}

async fn racing_bookings_spend_a_balance_once(backend: Backend) {
    let club = backend.club().await;
    club.court(1000).await;
    let ann = funded(&club, 3500).await;
    let bookings = join_all((8..20).map(|hour| book(&ann, &[], hour).wait().into_future())).await;
    let count = |state| bookings.iter().filter(|booking| booking.body["state"] == state).count();
    assert_eq!((count("CONFIRMED"), count("REJECTED")), (3, 9));
    settles_at(&ann, 500).await;
}

async fn a_booking_cancelled_at_once_costs_nothing(backend: Backend) {
    let club = backend.club().await;
    club.court(1000).await;
    let (ann, ben) = (funded(&club, 9000).await, funded(&club, 9000).await);
    let book_and_cancel = async |hour| {
        cancel(&ann, &book(&ann, &[&ben], hour).await.expect(201)).await.expect(200);
    };
    join_all((8..20).map(book_and_cancel)).await;
    for player in [&ann, &ben] {
        let refunded = || async { (statement(player, player).await.len() == 25).then_some(()) };
        eventually("twelve fees are refunded", refunded).await;
        settles_at(player, 9000).await;
    }
}
