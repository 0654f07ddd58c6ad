//! A player's own money.

use axum::{Router, http::StatusCode, routing::get};
use deuce_runtime::http::Problem;
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::invalid,
    roles::Player,
    visit::{Visit, each, text},
};

pub fn routes() -> Router {
    Router::new().route("/wallet", get(wallet)).route("/wallet/send", get(send_page).post(send))
}

async fn wallet(Player(visit): Player) -> Page {
    visit.render("play/wallet", statement(&visit, visit.my_id()).await?)
}

/// A wallet, a page of its entries, and the people in them.
pub async fn statement(visit: &Visit, member: &str) -> Result<Value> {
    let (wallet, entries) = (format!("/wallets/{member}"), format!("/wallets/{member}/entries"));
    let (wallet, entries) = try_join!(visit.get(&wallet), visit.page(&entries, 30, json!({})))?;
    let people = visit.people(each(&entries["items"])).await?;
    Ok(json!({"wallet": wallet, "entries": entries, "people": people}))
}

async fn send_page(Player(visit): Player) -> Page {
    let wallet = format!("/wallets/{}", visit.my_id());
    let (wallet, found) = try_join!(visit.get(&wallet), visit.search_members())?;
    visit.render("play/send", json!({"wallet": wallet, "found": found}))
}

async fn send(Player(visit): Player) -> Page {
    let to = visit.form.get("to").ok_or_else(|| invalid("to", "pick a member"))?;
    let amount = visit.form.money("amount", &visit.unit())?;
    let transfer = visit.post("/transfers", json!({"to": to, "amount": amount})).await?;
    match text(&transfer["state"]) {
        "FAILED" => {
            let (code, detail) = (text(&transfer["reason"]), text(&transfer["reasonDetail"]));
            Err(Problem::new(StatusCode::CONFLICT, code, detail).into())
        }
        "PENDING" => visit.done("/wallet", "The money is on its way."),
        _ => visit.done("/wallet", "The money is sent."),
    }
}
