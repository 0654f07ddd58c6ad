//! Credits, approvals and limits.

use axum::{
    Router,
    routing::{get, post},
};
use futures::try_join;
use serde_json::json;

use super::{export, members::of_this_club};
use crate::{
    Page,
    pages::wallet::statement,
    roles::Manager,
    visit::{Visit, each},
};

pub fn routes() -> Router {
    let decision = |verdict, message| post(move |Manager(visit)| decide(visit, verdict, message));
    Router::new()
        .route("/money", get(money).post(set_policy))
        .route("/money/export", get(export::download))
        .route("/approvals/{id}/approve", decision("approve", "It is approved and booked."))
        .route("/approvals/{id}/reject", decision("reject", "It is rejected."))
        .route("/wallets/{id}", get(wallet).post(adjust))
        .route("/wallets/{id}/credit-line", post(set_credit_line))
}

async fn money(Manager(visit): Manager) -> Page {
    let (approvals, policy) = (visit.in_club("/wallet-approvals"), visit.in_club("/wallet-policy"));
    let (approvals, policy, found) = try_join!(
        visit.page(&approvals, 25, json!({})),
        visit.get(&policy),
        visit.search_members()
    )?;
    let people = visit.people(each(&approvals["items"])).await?;
    let page = json!({"approvals": approvals, "policy": policy, "people": people, "found": found});
    visit.render("manage/money", page)
}

async fn set_policy(Manager(visit): Manager) -> Page {
    let mut policy = json!({});
    for name in ["approvalAbove", "dailyTransferLimit"] {
        policy[name] = visit.form.money(name, &visit.unit())?.into();
    }
    visit.put(&visit.in_club("/wallet-policy"), policy).await?;
    visit.back("The limits are saved.")
}

async fn decide(visit: Visit, verdict: &str, message: &str) -> Page {
    visit.act(&format!("/wallet-approvals/{}/{verdict}", visit.id)).await?;
    visit.back(message)
}

async fn wallet(Manager(visit): Manager) -> Page {
    let id = visit.id.to_string();
    let (member, mut page) = try_join!(of_this_club(&visit), statement(&visit, &id))?;
    page["member"] = member;
    visit.render("manage/wallet", page)
}

async fn adjust(Manager(visit): Manager) -> Page {
    let form = &visit.form;
    let side = if form.get("side") == Some("debit") { "debits" } else { "credits" };
    let body = json!({"amount": form.money("amount", &visit.unit())?, "note": form.get("note")});
    let answer = visit.post(&format!("/wallets/{}/{side}", visit.id), body).await?;
    let is_booked = answer["approvalId"].is_null();
    visit.back(if is_booked {
        "It is booked."
    } else {
        "A second manager has to approve this amount."
    })
}

async fn set_credit_line(Manager(visit): Manager) -> Page {
    let amount = visit.form.money("amount", &visit.unit())?.unwrap_or(0);
    visit.put(&format!("/wallets/{}/credit-line", visit.id), json!({"amount": amount})).await?;
    visit.back("The credit line is saved.")
}
