use deuce_testkit::{day, window};
use futures::future::join_all;
use serde_json::json;

use crate::app::Backend;

on_both_backends!(one_call_gives_a_member_all_their_data_and_nobody_elses);

async fn one_call_gives_a_member_all_their_data_and_nobody_elses(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let ada = club.player_with(json!({"birthDate": "1990-02-03"})).await;
    let bob = club.player().await;
    for (player, date) in [(&ada, day(1)), (&bob, day(2))] {
        player.post("/bookings", window(&date, "10:00", "11:00")).wait().await.expect(201);
        player.post("/partner-requests", window(&date, "18:00", "20:00")).wait().await.expect(201);
    }
    for _ in 0..10 {
        join_all((0..51).map(|_| club.credit(&ada, 1))).await;
    }

    let answer = ada.get("/me/export").await;
    assert!(answer.header("content-disposition").starts_with("attachment"));
    let data = answer.expect(200);
    assert_eq!(data["member"], ada.get("/me").await.expect(200));
    assert_eq!(data["wallet"]["balance"], 510);
    for (list, length) in [("walletEntries", 510), ("bookings", 1), ("partnerRequests", 1)] {
        assert_eq!(data[list].as_array().unwrap().len(), length, "{list}");
    }
    assert!([&*bob.id, &bob.email, "argon2"].iter().all(|it| !data.to_string().contains(it)));

    let of_no_club = club.operator.get("/me/export").await.expect(200);
    assert_eq!(of_no_club["member"]["role"], "operator");
    club.operator.act(format!("/members/{}/lock", ada.id)).await.expect(200);
    ada.get("/me/export").await.refused(403, "member_locked");
}
