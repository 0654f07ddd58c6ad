//! Membership plans, limits, and wallets with their opening balances and credit lines.

use deuce_runtime::Result;
use serde_json::json;

use super::{
    members::{self, Purse, Wish},
    site::Site,
};
use crate::domain::{
    document::{ImportClub, ImportWallet},
    person::Details,
    roster::Roster,
};

pub async fn run(site: &Site<'_>, club: &mut ImportClub, kept: &mut Option<Roster>) -> Result<()> {
    let Some(products) = club.products.take() else { return Ok(()) };
    let roster = members::roster(site, kept).await?;

    let mut on_plans = vec![];
    for plan in products.plans {
        for (row, member) in (1..).zip(plan.members) {
            let details = Details { plan: Some(plan.name.clone()), ..Details::default() };
            on_plans.push((row, member, Ok(Wish { details, purse: None })));
        }
    }
    members::write(site, "plan", members::named(roster, on_plans), None).await?;

    if let Some(limit) = products.daily_transfer_limit {
        site.amend("limits", "wallet-policy", Ok(json!({"dailyTransferLimit": limit}))).await?;
    }

    let wallets = (1..).zip(products.wallets).map(|(row, wallet)| {
        let ImportWallet { member, opening_balance, entries, credit_line } = wallet;
        let purse = Some(Purse { opening_balance, entries, credit_line, written: None });
        (row, member, Ok(Wish { purse, ..Wish::default() }))
    });
    let rows = members::named(roster, wallets.collect());
    members::write(site, "wallet", rows, None).await
}
