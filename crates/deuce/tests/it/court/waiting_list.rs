use super::*;
use crate::app::Backend;

on_both_backends!(
    a_cancellation_books_the_first_who_still_fits,
    a_new_court_is_offered_and_an_impossible_wish_is_refused,
);

/// Returns the path that the entry's booking will have.
async fn join(player: &Player, body: Value) -> String {
    let entry = player.post("/waiting-list", body).await.expect(201);
    format!("/bookings/{}", text(&entry["entryId"]))
}

async fn a_cancellation_books_the_first_who_still_fits(backend: Backend) {
    let club = backend.club().await;
    club.court(600).await;
    set_rules(&club, json!({"maxActiveBookings": 1})).await;
    let ([holder, gone, capped, next, last], broke) = (players(&club).await, club.player().await);
    let held = booked(&holder, hour(18)).await;
    let mut entries = vec![];
    for player in [&gone, &capped, &broke, &next, &last] {
        entries.push(join(player, hour(18)).await);
    }
    last.post("/waiting-list", hour(18)).await.refused(409, "already_waiting");
    let leave = entries[0].replace("bookings", "waiting-list");
    last.delete(&leave).await.refused(403, "forbidden");
    gone.delete(&leave).await.expect(204);
    booked(&capped, hour(9)).await;

    cancel(&holder, &held).await;
    assert_eq!(next.until(&entries[3], "state", "CONFIRMED").await["fromWaitingList"], true);
    expect_balance(&club, &next, 400).await;
    assert_eq!(verdict(&broke.get(&entries[2]).await.expect(200)), "insufficient_funds");
    for (player, waiting) in [(&gone, 0), (&capped, 1), (&broke, 0), (&next, 0), (&last, 1)] {
        assert_eq!(player.items("/waiting-list").await.len(), waiting);
    }

    cancel(&next, &entries[3]).await;
    last.until(&entries[4], "state", "CONFIRMED").await;
}

async fn a_new_court_is_offered_and_an_impossible_wish_is_refused(backend: Backend) {
    let club = backend.club().await;
    club.court_with(json!({"opens": "08:00"})).await;
    let [ada, ben] = players(&club).await;
    ben.post("/waiting-list", hour(6)).await.refused(422, "opening_hours");
    booked(&ada, window(&day(2), "18:00", "20:00")).await;
    let entry = join(&ben, with(window(&day(2), "18:00", "20:00"), "durationMinutes", 60)).await;

    let court = club.court_with(json!({"opens": "19:00"})).await;
    assert_eq!(ben.until(entry, "courtId", court).await["startTime"], "19:00");
}
