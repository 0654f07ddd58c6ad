use futures::future::join_all;

use super::*;
use crate::app::Backend;

on_both_backends!(
    a_wallet_starts_empty_and_pages_through_its_entries,
    a_debit_stops_at_the_credit_line,
    bad_amounts_are_refused_by_name,
    only_the_holder_and_the_clubs_managers_reach_a_wallet,
    a_repeat_gets_the_first_outcome_even_a_refusal,
    racing_debits_never_overdraw,
    erasing_a_member_deletes_their_notes_and_keeps_their_books,
);

async fn a_wallet_starts_empty_and_pages_through_its_entries(backend: Backend) {
    let club = backend.club().await;
    let (ann, manager) = (club.player().await, club.manager().await);
    assert_eq!(
        ann.get(wallet(&ann, "")).await.expect(200),
        json!({"memberId": ann.id, "balance": 0, "held": 0, "creditLine": 0, "available": 0, "currency": "EUR"})
    );
    let paid_in = json!({"amount": 2000, "note": "Cash"});
    assert_eq!(manager.post(wallet(&ann, "/credits"), paid_in).await.expect(201)["balance"], 2000);
    let debited = manager.post(wallet(&ann, "/debits"), amount(450)).await.expect(201);
    assert_eq!(debited["balance"], 1550);

    let newest = ann.get(wallet(&ann, "/entries?limit=1")).await.expect(200);
    assert_eq!(newest["items"][0]["balance"], 1550);
    let rest = format!("/entries?cursor={}", text(&newest["nextCursor"]));
    let [oldest] = &ann.items(wallet(&ann, &rest)).await[..] else { panic!("expected one more") };
    assert_eq!((&oldest["note"], &oldest["requestedBy"]), (&json!("Cash"), &json!(manager.id)));
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 2000", "DEBIT -450"]);

    let all = manager.items(club.path("/wallets")).await;
    let balance = |who: &Player| {
        all.iter().find(|it| it["memberId"] == who.id).map(|it| number(&it["balance"]))
    };
    assert_eq!((all.len(), balance(&ann), balance(&manager)), (2, Some(1550), Some(0)));
}

async fn a_debit_stops_at_the_credit_line(backend: Backend) {
    let club = backend.club().await;
    let ann = funded(&club, 599).await;
    let debit = |units| club.operator.post(wallet(&ann, "/debits"), amount(units));
    debit(600).await.refused(409, "insufficient_funds");
    let granted = club.operator.put(wallet(&ann, "/credit-line"), amount(100)).await.expect(200);
    assert_eq!(granted["available"], 699);

    let seen = ann.get(wallet(&ann, "")).await.header("etag").to_owned();
    assert_eq!(debit(699).header("If-Match", &seen).await.expect(201)["balance"], -100);
    debit(1).header("If-Match", &seen).await.refused(412, "stale_version");
    debit(1).await.refused(409, "insufficient_funds");
}

async fn bad_amounts_are_refused_by_name(backend: Backend) {
    let club = backend.club().await;
    let ann = club.player().await;
    for route in ["/credits", "/debits"] {
        let post = |body| club.operator.post(wallet(&ann, route), body);
        for units in [0, -1, 1_000_000_000_000, i64::MAX, i64::MIN] {
            assert!(post(amount(units)).await.refused(422, "invalid_value").contains("amount"));
        }
        for body in [json!({}), json!({"amount": 1.5}), json!({"amount": "5"})] {
            assert!(post(body).await.refused(400, "malformed").contains("amount"));
        }
    }
    club.operator.put(wallet(&ann, "/credit-line"), amount(-1)).await.refused(422, "invalid_value");
    assert_eq!(figures(&ann, &ann).await, (0, 0));
}

async fn only_the_holder_and_the_clubs_managers_reach_a_wallet(backend: Backend) {
    let club = backend.club().await;
    let (ann, ben) = (club.player().await, club.player().await);
    let stranger = backend.club().await.manager().await;
    for caller in [&ben, &stranger] {
        caller.get(wallet(&ann, "")).await.refused(403, "forbidden");
        caller.get(wallet(&ann, "/entries")).await.refused(403, "forbidden");
    }
    for caller in [&ann, &stranger] {
        let export = "/wallet-export?from=2027-01-01&to=2027-01-31";
        for call in [
            caller.post(wallet(&ann, "/credits"), amount(1)),
            caller.post(wallet(&ann, "/debits"), amount(1)),
            caller.put(wallet(&ann, "/credit-line"), amount(1)),
            caller.put(club.path("/wallet-policy"), json!({})),
            caller.post(club.path("/wallet-imports"), json!({"accounts": []})),
            caller.get(club.path("/wallets")),
            caller.get(club.path("/wallet-approvals")),
            caller.get(club.path(export)),
        ] {
            call.await.refused(403, "forbidden");
        }
    }
    club.operator.get(format!("/wallets/{}", club.id)).await.refused(404, "unknown_member");
}

async fn a_repeat_gets_the_first_outcome_even_a_refusal(backend: Backend) {
    let club = backend.club().await;
    let (ann, manager) = (club.player().await, club.manager().await);
    let debit = || manager.post(wallet(&ann, "/debits"), amount(300)).key("debit");
    let credit = |note| {
        manager.post(wallet(&ann, "/credits"), json!({"amount": 500, "note": note})).key("credit")
    };
    debit().await.refused(409, "insufficient_funds");
    let answers = join_all((0..8).map(|_| credit("Cash").into_future())).await;
    assert_eq!(answers.iter().filter(|answer| !answer.was_replayed()).count(), 1);
    assert!(answers.into_iter().all(|answer| answer.expect(201)["balance"] == 500));

    credit("Card").await.refused(422, "idempotency_key_reused");
    let again = debit().await;
    assert!(again.was_replayed());
    again.refused(409, "insufficient_funds");
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 500"]);
    assert_eq!(ann.items(wallet(&ann, "/entries")).await[0]["note"], "Cash");
}

async fn racing_debits_never_overdraw(backend: Backend) {
    let club = backend.club().await;
    let ann = funded(&club, 1_000).await;
    let debit = |_| club.operator.post(wallet(&ann, "/debits"), amount(30)).into_future();
    let answers = join_all((0..64).map(debit)).await;
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!((count(201), count(409)), (33, 31));
    assert_eq!(figures(&ann, &ann).await, (10, 0));
}

async fn erasing_a_member_deletes_their_notes_and_keeps_their_books(backend: Backend) {
    let club = backend.club().await;
    let (ann, operator) = (club.player().await, &club.operator);
    let noted = json!({"amount": 700, "note": "From Ann's aunt"});
    operator.post(wallet(&ann, "/credits"), noted.clone()).await.expect(201);
    operator.delete(format!("/members/{}", ann.id)).await.expect(204);

    let note = || async { operator.items(wallet(&ann, "/entries")).await[0]["note"].as_null() };
    deuce_testkit::eventually("the note is gone", note).await;
    operator.post(wallet(&ann, "/debits"), noted).await.refused(409, "member_erased");
    operator.post(wallet(&ann, "/debits"), amount(700)).await.expect(201);
    assert_eq!(statement(operator, &ann).await, ["CREDIT 700", "DEBIT -700"]);
}
