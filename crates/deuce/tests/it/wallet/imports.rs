use deuce_testkit::day;
use futures::future::join_all;
use uuid::Uuid;

use super::*;
use crate::app::Backend;

on_both_backends!(
    an_import_books_a_debt_and_its_past_entries_once,
    a_bad_item_fails_alone_and_changes_nothing,
    an_import_obeys_the_approval_policy,
    what_was_not_found_is_found_as_soon_as_it_is_added,
);

pub fn import(club: &Club, accounts: Value) -> Call {
    club.operator.post(club.path("/wallet-imports"), json!({"accounts": accounts}))
}

/// For each item, why it failed, or else its result.
async fn results(import: Call) -> Vec<String> {
    let answer = import.await.expect(200);
    let items = answer["items"].as_array().unwrap().iter();
    items.map(|item| text(item.get("reason").unwrap_or(&item["result"]))).collect()
}

async fn an_import_books_a_debt_and_its_past_entries_once(backend: Backend) {
    let club = backend.club().await;
    let ann = club.player().await;
    let accounts = |credit_line| {
        json!([{"memberId": ann.id, "openingBalance": -1500, "creditLine": credit_line, "entries": [
            {"date": "2026-11-03", "amount": -2300, "note": "Winter season"},
            {"date": "2026-10-01", "amount": 300},
        ]}])
    };
    let mut racing = join_all((0..4).map(|_| results(import(&club, accounts(0))))).await.concat();
    racing.sort();
    assert_eq!(racing, ["CREATED", "UNCHANGED", "UNCHANGED", "UNCHANGED"]);
    for _ in 0..2 {
        assert_eq!(results(import(&club, accounts(2000)).key(&club.id)).await, ["UPDATED"]);
    }
    import(&club, accounts(1)).key(&club.id).await.refused(422, "idempotency_key_reused");

    assert_eq!(ann.get(wallet(&ann, "")).await.expect(200)["available"], 500);
    let lines = ["BROUGHT_FORWARD 500", "IMPORTED 300", "IMPORTED -2300"];
    assert_eq!(statement(&ann, &ann).await, lines);
    let last = &ann.items(wallet(&ann, "/entries")).await[0];
    assert_eq!(
        [&last["originalDate"], &last["note"], &last["balance"]],
        [&json!("2026-11-03"), &json!("Winter season"), &json!(-1500)]
    );
}

async fn a_bad_item_fails_alone_and_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    let (ann, ben) = (club.player().await, club.player().await);
    let stranger = backend.club().await.player().await;
    let accounts = json!([
        {"memberId": ann.id, "openingBalance": 100},
        {"memberId": stranger.id, "openingBalance": 100},
        {"memberId": ben.id, "openingBalance": 100, "creditLine": -1},
        {"memberId": ben.id, "entries": [{"date": "2026-10-01", "amount": 300}]},
        {"memberId": ben.id, "openingBalance": 3, "entries": [{"date": day(2), "amount": 3}]},
    ]);
    let expected = ["CREATED", "unknown_member", "invalid_value", "invalid_value", "invalid_value"];
    assert_eq!(results(import(&club, accounts)).await, expected);
    let other = json!([{"memberId": ann.id, "openingBalance": 200, "creditLine": 5}]);
    assert_eq!(results(import(&club, other)).await, ["already_imported"]);
    for (holder, available) in [(&ann, 100), (&ben, 0), (&stranger, 0)] {
        assert_eq!(holder.get(wallet(holder, "")).await.expect(200)["available"], available);
    }

    let many = |count| json!(vec![json!({"memberId": ben.id, "openingBalance": 7}); count]);
    import(&club, many(1001)).await.refused(413, "too_large");
    assert_eq!(results(import(&club, many(1000))).await.len(), 1000);
    assert_eq!(figures(&ben, &ben).await, (7, 0));
}

async fn an_import_obeys_the_approval_policy(backend: Backend) {
    let club = backend.club().await;
    let (ann, manager) = (club.player().await, club.manager().await);
    set_policy(&club, json!({"approvalAbove": 1000})).await;
    let entries = json!([{"date": "2026-10-01", "amount": 900}]);
    let accounts = json!([{"memberId": ann.id, "openingBalance": 1001, "entries": entries}]);
    let waiting = &import(&club, accounts.clone()).await.expect(200)["items"][0];
    assert_eq!(waiting["result"], "PENDING_APPROVAL");
    assert_eq!(results(import(&club, accounts.clone())).await, ["UNCHANGED"]);
    assert_eq!(figures(&ann, &ann).await, (0, 0));

    let approve = format!("/wallet-approvals/{}/approve", text(&waiting["approvalId"]));
    club.operator.act(&approve).await.refused(403, "second_manager_needed");
    manager.act(&approve).await.expect(200);
    assert_eq!(results(import(&club, accounts)).await, ["UNCHANGED"]);
    assert_eq!(statement(&ann, &ann).await, ["BROUGHT_FORWARD 101", "IMPORTED 900"]);
}

/// Readers wait for an aggregate's first event only when they miss it.
async fn what_was_not_found_is_found_as_soon_as_it_is_added(backend: Backend) {
    let club = backend.club().await;
    for amount in 1..=10 {
        let id = Uuid::new_v4();
        let statement = || club.operator.get(format!("/wallets/{id}/entries"));
        statement().await.refused(404, "unknown_member");
        let members = json!({"members": [{"memberId": id, "add": {"name": "Ada"}}]});
        club.operator.post(club.path("/member-imports"), members).await.expect(200);
        let named = club.operator.get(club.path(&format!("/members?ids={id}")));
        let (named, empty) = tokio::join!(named, statement());
        assert_eq!(named.expect(200)["items"][0]["name"], "Ada");
        assert_eq!(empty.expect(200)["items"], json!([]));

        import(&club, json!([{"memberId": id, "openingBalance": amount}])).await.expect(200);
        assert_eq!(statement().await.expect(200)["items"][0]["balance"], amount);
    }
}
