//! Many members at once, through the bulk routes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use deuce_testkit::{Client, Club, Player};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::mint::Mint;

const BATCH: usize = 500;
const LONGEST_CATCHING_UP: Duration = Duration::from_secs(1800);

/// Adds a member for each set of fields, with an address of their own and no password.
pub async fn members(club: &Club, mint: &Mint, fields: Vec<Value>) -> Result<Vec<Player>> {
    let (mut players, mut items) = (vec![], vec![]);
    for mut member in fields {
        let id = Uuid::now_v7().to_string();
        let email = format!("{id}@example.org");
        member["email"] = json!(email);
        items.push(json!({"memberId": id, "add": member}));
        players.push(Player { client: club.operator.with_token(&mint.token(&id)?), id, email });
    }
    in_batches(club, "/member-imports", "members", &items).await?;
    Ok(players)
}

pub async fn wallets(club: &Club, accounts: &[Value]) -> Result<()> {
    in_batches(club, "/wallet-imports", "accounts", accounts).await
}

async fn in_batches(club: &Club, route: &str, field: &str, items: &[Value]) -> Result<()> {
    for batch in items.chunks(BATCH) {
        let answer = club.operator.post(club.path(route), json!({field: batch})).await.expect(200);
        for item in answer["items"].as_array().into_iter().flatten() {
            ensure!(item["reason"].is_null(), "{route} refused an item: {item}");
        }
    }
    Ok(())
}

/// Waits until every relay and consumer has dealt with what there is.
pub async fn caught_up(operator: &Client) -> Result<()> {
    let is_idle = |service: &Value| {
        let mut consumers = service["consumers"].as_array().into_iter().flatten();
        service["relayLagSeconds"] == 0.0 && consumers.all(|it| it["lagSeconds"] == 0.0)
    };
    let start = Instant::now();
    while !operator.items("/services").await.iter().all(is_idle) {
        ensure!(start.elapsed() < LONGEST_CATCHING_UP, "the services do not catch up");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}
