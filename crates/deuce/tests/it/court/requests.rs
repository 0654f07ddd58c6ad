//! Partner requests and direct bookings share one schedule.

use futures::join;

use super::*;
use crate::app::Backend;

on_both_backends!(
    a_window_fails_when_no_court_is_free_in_it,
    of_two_requests_for_the_last_court_one_pair_pays,
    a_requests_booking_can_be_cancelled_from_either_side,
);

async fn post(owner: &Player, body: Value) -> Value {
    owner.post("/partner-requests", body).wait().await.expect(201)
}

async fn act(player: &Player, request: &Value, action: &str) -> Value {
    player.act(format!("{}/{action}", request_path(request))).wait().await.expect(200)
}

fn request_path(request: &Value) -> String {
    format!("/partner-requests/{}", text(&request["partnerRequestId"]))
}

async fn a_window_fails_when_no_court_is_free_in_it(backend: Backend) {
    let club = backend.club().await;
    let [ada, ben] = players(&club).await;
    assert_eq!(verdict(&post(&ada, hour(18)).await), "no_court_free");
    club.court_with(json!({"opens": "08:00"})).await;
    assert_eq!(verdict(&post(&ada, hour(6)).await), "opening_hours");

    let booking = booked(&ben, hour(18)).await;
    assert_eq!(verdict(&post(&ada, hour(18)).await), "no_court_free");
    cancel(&ben, &booking).await;
    assert_eq!(verdict(&post(&ada, hour(18)).await), "OPEN");
}

async fn of_two_requests_for_the_last_court_one_pair_pays(backend: Backend) {
    let club = backend.club().await;
    club.court(1200).await;
    let [ada, ben, cleo, dan] = players(&club).await;
    let (first, second) = (post(&ada, hour(18)).await, post(&cleo, hour(18)).await);
    let (first, second) = join!(act(&ben, &first, "accept"), act(&dan, &second, "accept"));

    let mut verdicts = [verdict(&first), verdict(&second)];
    for (pair, verdict) in [[&ada, &ben], [&cleo, &dan]].into_iter().zip(&verdicts) {
        for player in pair {
            expect_balance(&club, player, if verdict == "ACCEPTED" { 400 } else { 1000 }).await;
        }
    }
    verdicts.sort();
    assert_eq!(verdicts, ["ACCEPTED", "no_court_free"]);
    assert_eq!(schedule(&club).await.len(), 1);
}

async fn a_requests_booking_can_be_cancelled_from_either_side(backend: Backend) {
    let club = backend.club().await;
    club.court(400).await;
    set_rules(&club, json!({"maxActiveBookings": 1})).await;
    let [ada, ben] = players(&club).await;

    let request = act(&ben, &post(&ada, hour(18)).await, "accept").await;
    assert_eq!(try_to_book(&ben, hour(9)).await, "max_active_bookings");
    cancel(&ben, &path_of(&request)).await;
    ada.until(request_path(&request), "state", "CANCELLED").await;
    expect_balance(&club, &ada, 1000).await;

    set_rules(&club, json!({"cancelDeadlineHours": 100})).await;
    let request = act(&ben, &post(&ada, hour(18)).await, "accept").await;
    act(&ada, &request, "cancel").await;
    booked(&ben, hour(18)).await;
    assert_eq!(verdict(&ada.get(path_of(&request)).await.expect(200)), "cancel_deadline");
    expect_balance(&club, &ada, 800).await;
}
