use deuce_testkit::{Player, day, eventually, text, window};
use serde_json::json;

use super::{book, cancel};
use crate::app::Backend;

on_both_backends!(
    every_player_hears_once_of_a_match_a_cancellation_and_a_place,
    members_mark_what_they_have_read_and_choose_what_they_see,
);

/// Waits until there are that many. Oldest first.
pub async fn kinds(player: &Player, count: usize) -> Vec<String> {
    let enough =
        || async { Some(player.items("/notifications").await).filter(|it| it.len() >= count) };
    let found = eventually("the notifications are there", enough).await;
    found.iter().rev().map(|notification| text(&notification["kind"])).collect()
}

async fn every_player_hears_once_of_a_match_a_cancellation_and_a_place(backend: Backend) {
    let club = backend.club().await;
    club.court(1200).await;
    let (ada, ben, cleo) = (club.player().await, club.player().await, club.player().await);
    let evening = window(&day(2), "18:00", "19:00");
    let mut request = evening.clone();
    request["autoMatch"] = json!(true);
    for player in [&ada, &ben] {
        club.credit(player, 600).await;
        player.post("/partner-requests", request.clone()).wait().await.expect(201);
    }
    assert_eq!(kinds(&ada, 1).await, ["matched"]);
    club.credit(&cleo, 1200).await;
    cleo.post("/waiting-list", evening).await.expect(201);
    cancel(&club.operator, &text(&ada.items("/notifications").await[0]["bookingId"])).await;

    assert_eq!(kinds(&cleo, 1).await, ["waitingList"]);
    for player in [&ada, &ben] {
        assert_eq!(kinds(player, 2).await, ["matched", "refunded"]);
        let said = text(&player.items("/notifications").await[0]["text"]);
        assert!(said.ends_with("6.00 EUR goes back to your wallet."), "{said}");
    }
    assert!(club.operator.items("/notifications").await.is_empty());
}

async fn members_mark_what_they_have_read_and_choose_what_they_see(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    book(&[&ada], &day(2), 9).await;
    cancel(&ben, &book(&[&ada, &ben], &day(2), 18).await).await;
    let unread =
        async |player: &Player| player.get("/notifications/unread").await.body["unread"].clone();
    assert_eq!(unread(&ada).await, 3);

    let newest = json!({"ids": [ada.items("/notifications").await[0]["notificationId"]]});
    assert_eq!(ben.post("/notifications/read", newest.clone()).await.expect(200)["unread"], 2);
    assert_eq!(ada.post("/notifications/read", newest).await.expect(200)["unread"], 2);
    let read: Vec<_> =
        ada.items("/notifications").await.iter().map(|it| it["read"].clone()).collect();
    assert_eq!(read, [true, false, false]);
    ada.act("/notifications/read").await.expect(200);
    assert_eq!((unread(&ada).await, unread(&ben).await), (json!(0), json!(2)));

    let choose = |choice| ben.put("/notifications/preferences", choice);
    choose(json!({"inApp": {"booked": false}})).await.expect(200);
    let chosen = choose(json!({"mail": {"reminder": false}})).await.expect(200);
    assert_eq!(
        (&chosen["inApp"]["booked"], &chosen["mail"]["booked"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(
        (kinds(&ben, 1).await, unread(&ben).await),
        (vec!["cancelled".to_owned()], json!(1))
    );
    assert!(
        choose(json!({"mail": {"gossip": true}}))
            .await
            .refused(422, "invalid_value")
            .contains("gossip")
    );
}
