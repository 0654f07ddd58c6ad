use deuce_testkit::{day, text, window};

use crate::app::Backend;

on_both_backends!(a_repeat_shows_how_its_own_saga_ended, an_accepter_cannot_multiply_the_fee);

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
