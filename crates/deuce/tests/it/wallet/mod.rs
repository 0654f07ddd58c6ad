mod accounts;
mod approvals;
mod export;
mod fees;
mod imports;
mod recovery;
mod transfers;

use deuce_testkit::{Call, Client, Club, Player, text};
use serde_json::{Value, json};

fn wallet(holder: &Player, rest: &str) -> String {
    format!("/wallets/{}{rest}", holder.id)
}

fn amount(amount: i64) -> Value {
    json!({"amount": amount})
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("expected a number, not {value}"))
}

async fn funded(club: &Club, amount: i64) -> Player {
    let player = club.player().await;
    club.credit(&player, amount).await;
    player
}

/// The balance, and how much of it is held.
async fn figures(viewer: &Client, holder: &Player) -> (i64, i64) {
    let wallet = viewer.get(wallet(holder, "")).await.expect(200);
    (number(&wallet["balance"]), number(&wallet["held"]))
}

/// Each entry as its kind and amount, oldest first.
async fn statement(viewer: &Client, holder: &Player) -> Vec<String> {
    let entries = viewer.items(wallet(holder, "/entries?limit=500")).await;
    entries.iter().rev().map(|it| format!("{} {}", text(&it["kind"]), it["amount"])).collect()
}

fn send(from: &Player, to: &Player, amount: i64) -> Call {
    from.post("/transfers", json!({"to": to.id, "amount": amount}))
}

async fn set_policy(club: &Club, policy: Value) {
    club.operator.put(club.path("/wallet-policy"), policy).await.expect(200);
}
