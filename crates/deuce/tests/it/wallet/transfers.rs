use futures::future::join_all;

use super::*;
use crate::app::Backend;

on_both_backends!(
    a_transfer_moves_money_once,
    a_failed_transfer_leaves_the_sender_whole,
    a_transfer_goes_to_another_member_of_the_same_club,
    the_daily_limit_starts_again_at_the_clubs_midnight,
    racing_transfers_neither_create_nor_lose_money,
);

/// The reason of a transfer that failed, or else its state.
async fn outcome(transfer: Call) -> String {
    let transfer = transfer.wait().await.expect(201);
    assert_eq!(transfer["state"] == "FAILED", transfer["reasonDetail"].is_string());
    transfer["reason"].as_str().map_or_else(|| text(&transfer["state"]), str::to_owned)
}

async fn a_transfer_moves_money_once(backend: Backend) {
    let club = backend.club().await;
    let (ann, ben, carl) = (funded(&club, 1000).await, club.player().await, club.player().await);
    let sent = send(&ann, &ben, 400).key("once").wait().await.expect(201);
    let again = send(&ann, &ben, 400).key("once").wait().await;
    assert!(again.was_replayed());
    assert_eq!((&sent["state"], &again.expect(201)), (&json!("COMPLETED"), &sent));

    assert_eq!(figures(&ann, &ann).await, (600, 0));
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 1000", "TRANSFER_OUT -400"]);
    assert_eq!(statement(&ben, &ben).await, ["TRANSFER_IN 400"]);
    assert_eq!(ben.items(wallet(&ben, "/entries")).await[0]["counterparty"], ann.id);

    let path = format!("/transfers/{}", text(&sent["transferId"]));
    for viewer in [&ann, &ben, &club.operator] {
        assert_eq!(viewer.get(&path).await.expect(200), sent);
    }
    carl.get(&path).await.refused(403, "forbidden");
    ann.get(format!("/transfers/{}", ann.id)).await.refused(404, "unknown_transfer");
}

async fn a_failed_transfer_leaves_the_sender_whole(backend: Backend) {
    let club = backend.club().await;
    let (ann, ben) = (funded(&club, 599).await, club.player().await);
    assert_eq!(outcome(send(&ann, &ben, 600).key("short")).await, "insufficient_funds");
    club.credit(&ann, 1).await;
    assert_eq!(outcome(send(&ann, &ben, 600).key("short")).await, "insufficient_funds");

    club.operator.act(format!("/members/{}/lock", ben.id)).await.expect(200);
    assert_eq!(outcome(send(&ann, &ben, 600)).await, "member_locked");
    assert_eq!(figures(&ann, &ann).await, (600, 0));
    assert_eq!(figures(&club.operator, &ben).await, (0, 0));
}

async fn a_transfer_goes_to_another_member_of_the_same_club(backend: Backend) {
    let club = backend.club().await;
    let (ann, ben) = (funded(&club, 500).await, club.player().await);
    send(&ann, &ann, 5).await.refused(422, "transfer_to_self");
    send(&ann, &backend.club().await.player().await, 5).await.refused(403, "other_club");
    for units in [0, -5] {
        send(&ann, &ben, units).await.refused(422, "invalid_value");
    }
    let to_nobody = json!({"to": club.id, "amount": 5});
    ann.post("/transfers", to_nobody).await.refused(404, "unknown_member");
    assert_eq!(figures(&ann, &ann).await, (500, 0));
}

async fn the_daily_limit_starts_again_at_the_clubs_midnight(backend: Backend) {
    let app = backend.app_at("2027-07-06T23:55+02:00").await;
    let club = app.club().await;
    let (ann, ben) = (funded(&club, 5000).await, club.player().await);
    set_policy(&club, json!({"dailyTransferLimit": 1000})).await;
    assert_eq!(ann.get(club.path("/wallet-policy")).await.expect(200)["dailyTransferLimit"], 1000);
    assert_eq!(outcome(send(&ann, &ben, 700)).await, "COMPLETED");
    assert_eq!(outcome(send(&ann, &ben, 301)).await, "daily_transfer_limit");
    assert_eq!(outcome(send(&ann, &ben, 300)).await, "COMPLETED");
    app.set_clock("2027-07-07T00:01+02:00");
    assert_eq!(outcome(send(&ann, &ben, 1000)).await, "COMPLETED");
}

async fn racing_transfers_neither_create_nor_lose_money(backend: Backend) {
    let club = backend.club().await;
    let players = join_all((0..3).map(|_| funded(&club, 1000))).await;
    let moves = Vec::from_iter((0..60).map(|n| (n % 3, (n + 1 + n / 30) % 3, 50 + 7 * n as i64)));
    let transfer = |&(from, to, units): &(usize, usize, i64)| {
        outcome(send(&players[from], &players[to], units))
    };
    let outcomes = join_all(moves.iter().map(transfer)).await;

    let mut expected = [1000; 3];
    for ((from, to, units), outcome) in moves.into_iter().zip(&outcomes) {
        if outcome == "COMPLETED" {
            expected[from] -= units;
            expected[to] += units;
        } else {
            assert_eq!(outcome, "insufficient_funds");
        }
    }
    assert!(outcomes.iter().any(|outcome| outcome == "COMPLETED"));
    for (player, balance) in players.iter().zip(expected) {
        assert!(balance >= 0);
        assert_eq!(figures(player, player).await, (balance, 0));
    }
}
