use super::*;
use crate::app::Backend;

on_both_backends!(
    a_large_credit_waits_for_a_second_manager,
    a_rejected_debit_moves_nothing,
    a_repeat_keeps_its_outcome_when_the_policy_changes,
);

fn decision(approval: &Value, verb: &str) -> String {
    format!("/wallet-approvals/{}/{verb}", text(&approval["approvalId"]))
}

async fn a_large_credit_waits_for_a_second_manager(backend: Backend) {
    let club = backend.club().await;
    let (ann, first, second) = (club.player().await, club.manager().await, club.manager().await);
    set_policy(&club, json!({"approvalAbove": 5000})).await;
    first.post(wallet(&ann, "/credits"), amount(5000)).await.expect(201);
    let prize = json!({"amount": 5001, "note": "Prize"});
    let approval = first.post(wallet(&ann, "/credits"), prize).await.expect(202);
    assert_eq!((&approval["state"], &approval["note"]), (&json!("PENDING"), &json!("Prize")));
    assert_eq!(second.items(club.path("/wallet-approvals")).await, std::slice::from_ref(&approval));
    assert_eq!(figures(&ann, &ann).await, (5000, 0));

    let approve = decision(&approval, "approve");
    first.act(&approve).await.refused(403, "second_manager_needed");
    ann.act(&approve).await.refused(403, "forbidden");
    backend.club().await.manager().await.act(&approve).await.refused(403, "forbidden");
    let approved = second.act(&approve).await.expect(200);
    second.act(&approve).await.refused(409, "already_decided");

    assert_eq!(figures(&ann, &ann).await, (10_001, 0));
    assert_eq!(ann.items(wallet(&ann, "/entries")).await[0]["approvedBy"], second.id);
    assert!(second.items(club.path("/wallet-approvals")).await.is_empty());
    assert_eq!(second.items(club.path("/wallet-approvals?state=APPROVED")).await, [approved]);
}

async fn a_rejected_debit_moves_nothing(backend: Backend) {
    let club = backend.club().await;
    let (ann, manager) = (funded(&club, 900).await, club.manager().await);
    set_policy(&club, json!({"approvalAbove": 0})).await;
    let approval = manager.post(wallet(&ann, "/debits"), amount(900)).await.expect(202);
    let rejected = club.operator.act(decision(&approval, "reject")).await.expect(200);
    assert_eq!((&rejected["state"], &rejected["amount"]), (&json!("REJECTED"), &json!(-900)));
    club.operator.act(decision(&approval, "approve")).await.refused(409, "already_decided");
    assert_eq!(statement(&ann, &ann).await, ["CREDIT 900"]);
}

async fn a_repeat_keeps_its_outcome_when_the_policy_changes(backend: Backend) {
    let club = backend.club().await;
    let (ann, manager) = (club.player().await, club.manager().await);
    let credit = |key| manager.post(wallet(&ann, "/credits"), amount(800)).key(key);
    credit("before").await.expect(201);
    set_policy(&club, json!({"approvalAbove": 100})).await;
    credit("before").await.expect(201);
    let waiting = credit("during").await.expect(202);
    set_policy(&club, json!({"approvalAbove": null})).await;
    assert_eq!(credit("during").await.expect(202), waiting);
    assert_eq!(figures(&ann, &ann).await, (800, 0));
    assert_eq!(manager.items(club.path("/wallet-approvals")).await, [waiting]);
}
