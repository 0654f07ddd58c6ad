use std::collections::{BTreeMap, HashMap};

use deuce_contracts::{
    ClubId, MemberId,
    member::Member,
    wallet::{AccountEvent, AdjustmentId},
};
use deuce_kernel::Event;
use deuce_runtime::{
    Order, Reads, Result, Select, Service,
    http::{List, Page},
};

use crate::{
    notes,
    views::{WalletApproval, WalletApprovalState, WalletEntry, WalletFigures},
};

async fn reads(service: &Service) -> Result<Reads> {
    service.read_only(&[AccountEvent::TOPIC]).await
}

/// Enough for an account that is known to exist.
async fn changes(service: &Service) -> Result<Reads> {
    service.read_only(&[AccountEvent::TOPIC.changes()]).await
}

/// With the account's version.
pub async fn figures(service: &Service, id: MemberId) -> Result<(WalletFigures, u64)> {
    let select = Select::new("document, version", "accounts").filter("id = ?", id);
    let select = select.expecting(1, AccountEvent::TOPIC);
    Ok(match changes(service).await?.rows::<(String, u64)>(select).await?.pop() {
        Some((document, version)) => (serde_json::from_str(&document)?, version),
        None => (WalletFigures::unused(id), 0),
    })
}

pub async fn club_figures(
    service: &Service,
    club_id: ClubId,
    page: &Page,
) -> Result<List<WalletFigures>> {
    let reads = service.read().await?;
    let members = Select::documents("directory_members").filter("club_id = ?", club_id);
    let members = reads.page::<Member>(members, Order::Ascending("id"), page).await?;
    let ids = members.map(|member| member.member_id);
    let used = reads.documents(Select::documents("accounts").any_of("id", &ids.items)).await?;
    let used: HashMap<_, _> =
        used.into_iter().map(|it: WalletFigures| (it.member_id, it)).collect();
    Ok(ids.map(|id| used.get(&id).copied().unwrap_or(WalletFigures::unused(id))))
}

pub async fn statement(service: &Service, id: MemberId, page: &Page) -> Result<List<WalletEntry>> {
    // Once the account is there, its first event is either projected or before a change. Finding
    // an entry would not show that: another replica may have projected a later one first.
    figures(service, id).await?;
    let select = Select::documents("entries").filter("member_id = ?", id);
    let mut list = changes(service).await?.page(select, Order::Descending("id"), page).await?;
    notes::fill_in(service, &mut list.items).await?;
    Ok(list)
}

/// The balance of each account that had an entry before this moment.
pub async fn balances_before(
    service: &Service,
    club_id: ClubId,
    moment: &str,
) -> Result<BTreeMap<MemberId, i64>> {
    let select = Select::new("member_id, CAST(SUM(amount) AS BIGINT)", "entries")
        .filter("club_id = ? AND moment < ?", (club_id, moment))
        .ending("GROUP BY member_id");
    Ok(reads(service).await?.rows(select).await?.into_iter().collect())
}

/// The club's first entries between two moments, each with its own.
pub async fn entries_between(
    service: &Service,
    club_id: ClubId,
    after: &str,
    before: &str,
) -> Result<(Vec<WalletEntry>, Vec<String>)> {
    let select = Select::new("document, moment", "entries")
        .filter("club_id = ? AND moment > ? AND moment < ?", (club_id, after, before))
        .ending("ORDER BY moment LIMIT 500");
    let rows = reads(service).await?.rows::<(String, String)>(select).await?;
    let (documents, moments): (Vec<_>, _) = rows.into_iter().unzip();
    let entries = documents.iter().map(|document| serde_json::from_str(document));
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    notes::fill_in(service, &mut entries).await?;
    Ok((entries, moments))
}

pub async fn approval(service: &Service, id: AdjustmentId) -> Result<Option<WalletApproval>> {
    reads(service).await?.document(Select::documents("approvals").filter("id = ?", id)).await
}

pub async fn approvals(
    service: &Service,
    club_id: ClubId,
    state: WalletApprovalState,
    page: &Page,
) -> Result<List<WalletApproval>> {
    let select =
        Select::documents("approvals").filter("club_id = ? AND state = ?", (club_id, state));
    let mut list = reads(service).await?.page(select, Order::Descending("moment"), page).await?;
    notes::fill_in(service, &mut list.items).await?;
    Ok(list)
}
