use deuce_testkit::{day, text, window};
use serde_json::json;

use crate::app::Backend;

on_both_backends!(
    a_repeat_shows_how_its_own_saga_ended,
    a_repeat_is_not_refused_for_what_has_changed_since,
    an_accepter_cannot_multiply_the_fee
);

async fn a_repeat_shows_how_its_own_saga_ended(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    let post = || ada.post("/partner-requests", window(&day(2), "18:00", "21:00")).key("k").wait();
    let first = post().await.expect(201);
    let accept = format!("/partner-requests/{}/accept", text(&first["partnerRequestId"]));
    assert_eq!(ben.act(accept).wait().await.expect(200)["state"], "ACCEPTED");

    assert_eq!(post().await.expect(201), first);
}

async fn a_repeat_is_not_refused_for_what_has_changed_since(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    let mut wish = window(&day(2), "18:00", "19:00");
    wish["players"] = json!([ben.id]);
    let send = |path, key| ada.post(path, wish.clone()).key(key).wait();
    let set = async |id, verb| club.operator.act(format!("/members/{id}/{verb}")).await.expect(200);
    let booking = send("/bookings", "booked").await.expect(201);
    let entry = send("/waiting-list", "waiting").await.expect(201);

    set(&ben.id, "lock").await;
    assert_eq!(send("/bookings", "booked").await.expect(201), booking);
    assert_eq!(send("/waiting-list", "waiting").await.expect(201), entry);
    send("/bookings", "refused").await.refused(422, "invalid_player");
    set(&ben.id, "unlock").await;
    send("/bookings", "refused").await.refused(422, "invalid_player");

    set(&ada.id, "lock").await;
    let repeat = send("/bookings", "booked").await;
    assert_eq!(repeat.header("idempotent-replayed"), "true");
    repeat.refused(409, "already_done");
    send("/bookings", "refused").await.refused(422, "invalid_player");
    send("/bookings", "new").await.refused(403, "member_locked");
}

async fn an_accepter_cannot_multiply_the_fee(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    let request =
        ada.post("/partner-requests", window(&day(2), "08:00", "20:00")).wait().await.expect(201);
    let path = format!("/partner-requests/{}/accept", text(&request["partnerRequestId"]));
    let accept_until = |end| ben.post(&path, window(&day(2), "08:00", end)).wait();

    accept_until("10:30").await.refused(422, "invalid_duration");
    assert_eq!(accept_until("10:00").await.expect(200)["endTime"], "10:00");
}
