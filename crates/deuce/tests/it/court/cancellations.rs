use futures::{future::join_all, join};

use super::*;
use crate::app::Backend;

on_both_backends!(
    only_a_late_player_goes_without_a_refund,
    once_play_has_begun_only_a_manager_cancels,
    a_closure_shows_its_bookings_first_and_then_refunds_them,
    a_closure_misses_no_booking_that_races_with_it,
    locks_and_erasure_cancel_upcoming_bookings,
);

async fn only_a_late_player_goes_without_a_refund(backend: Backend) {
    let club = backend.club().await;
    club.court(1200).await;
    let ([ada, ben], manager) = (players(&club).await, club.manager().await);
    for (deadline, canceller, reason, balance) in [
        (0, &ben, "cancelled_by_player", 1000),
        (100, &manager, "cancelled_by_manager", 1000),
        (100, &ada, "cancel_deadline", 400),
    ] {
        set_rules(&club, json!({"cancelDeadlineHours": deadline})).await;
        let booking = booked(&ada, against(hour(18), &ben)).await;
        let cancelled = cancel(canceller, &booking).await;
        assert_eq!(
            (&cancelled["state"], verdict(&cancelled)),
            (&json!("CANCELLED"), reason.into())
        );
        assert_eq!(cancelled["refund"], balance == 1000);
        manager.act(format!("{booking}/cancel")).await.refused(409, "wrong_state");
        expect_balance(&club, &ada, balance).await;
        expect_balance(&club, &ben, balance).await;
        assert_eq!(schedule(&club).await.len(), 0);
    }
}

async fn once_play_has_begun_only_a_manager_cancels(backend: Backend) {
    let app = backend.app_at("2027-03-01T07:55Z").await;
    let club = app.club().await;
    club.court(600).await;
    let ([ada], manager) = (players(&club).await, club.manager().await);
    let booking = booked(&ada, window("2027-03-01", "09:00", "10:00")).await;

    app.set_clock("2027-03-01T08:01Z");
    ada.act(format!("{booking}/cancel")).await.refused(409, "already_started");
    cancel(&manager, &booking).await;
    expect_balance(&club, &ada, 1000).await;
}

async fn a_closure_shows_its_bookings_first_and_then_refunds_them(backend: Backend) {
    let club = backend.club().await;
    let court = club.court(300).await;
    let [ada] = players(&club).await;
    let (morning, evening) = (booked(&ada, hour(9)).await, booked(&ada, hour(18)).await);
    let closure = json!({"kind": "closure", "from": day(2), "endTime": "12:00"});
    let add = |query, body| club.operator.post(club.path(&format!("/blocks{query}")), body);
    let covered = |answer: Value| -> Vec<_> {
        answer["bookings"].as_array().unwrap().iter().map(path_of).collect()
    };

    assert_eq!(covered(add("?dryRun=true", closure.clone()).await.expect(200)), [&*morning]);
    let misspelt = add("", with(closure.clone(), "courtId", &*court)).await;
    assert!(misspelt.refused(422, "invalid_value").contains("courtId"));
    assert_eq!(ada.items(club.path("/blocks")).await.len(), 0);
    let training = json!({"from": day(2), "startTime": "17:00"});
    assert_eq!(covered(add("", training).await.expect(201)), [&*evening]);
    assert_eq!(schedule(&club).await.len(), 2);

    assert_eq!(covered(add("", closure).await.expect(201)), [&*morning]);
    ada.until(&morning, "reason", "court_closed").await;
    expect_balance(&club, &ada, 700).await;
    assert_eq!(try_to_book(&ada, hour(10)).await, "court_closed");
    assert_eq!(try_to_book(&ada, hour(20)).await, "court_blocked");

    let removal = club.operator.delete(club.path(&format!("/courts/{court}"))).await;
    assert_eq!(covered(removal.expect(200)), [&*evening]);
    expect_balance(&club, &ada, 1000).await;
}

async fn a_closure_misses_no_booking_that_races_with_it(backend: Backend) {
    let club = backend.club().await;
    club.court(10).await;
    let [ada] = players(&club).await;
    let close =
        || club.operator.post(club.path("/blocks"), json!({"kind": "holiday", "from": day(2)}));
    let rush = |hours: std::ops::Range<u8>| join_all(hours.map(|start| book(&ada, hour(start))));
    let (_, closure, _) = join!(rush(6..14), close().into_future(), rush(14..22));
    closure.expect(201);

    eventually("the day is empty", || async { schedule(&club).await.is_empty().then_some(()) })
        .await;
    expect_balance(&club, &ada, 1000).await;
}

async fn locks_and_erasure_cancel_upcoming_bookings(backend: Backend) {
    let club = backend.club().await;
    club.court(200).await;
    let [ada, ben, cleo] = players(&club).await;
    let with_ben = booked(&ada, against(hour(9), &ben)).await;
    let with_cleo = booked(&ada, against(hour(10), &cleo)).await;
    let alone = booked(&ada, hour(11)).await;

    let operator = &club.operator;
    for (call, booking, reason, balance) in [
        (operator.act(format!("/members/{}/lock", ben.id)), with_ben, "member_locked", 700),
        (operator.delete(format!("/members/{}", cleo.id)), with_cleo, "member_erased", 800),
        (operator.act(club.path("/lock")), alone, "club_locked", 1000),
    ] {
        assert!(call.await.status < 300);
        operator.until(booking, "reason", reason).await;
        expect_balance(&club, &ada, balance).await;
    }
}
