use axum::extract::State;
use deuce_contracts::{ClubId, wallet::AdjustmentId};
use deuce_directory::Caller;
use deuce_kernel::Refusal;
use deuce_runtime::{
    Error, Outcome, Result, Service,
    http::{Call, List, Page, Path, Query, Reply},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::as_manager;
use crate::{
    domain::account::{Account, Action, Command},
    notes, queries,
    views::{WalletApproval, WalletApprovalState},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// `PENDING` unless given.
    #[serde(default)]
    #[param(inline)]
    state: WalletApprovalState,
}

/// List the adjustments that need a second manager, newest first
#[utoipa::path(get, path = "/clubs/{id}/wallet-approvals", params(Filter, Page),
    responses((status = OK, body = List<WalletApproval>)))]
pub async fn list_approvals(
    State(service): State<Service>,
    caller: Caller,
    Path(club_id): Path<ClubId>,
    Query(filter): Query<Filter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<WalletApproval>>> {
    caller.managed_club(club_id).await?;
    Ok(Reply::ok(queries::approvals(&service, club_id, filter.state, &page).await?))
}

/// Approve another manager's adjustment
#[utoipa::path(post, path = "/wallet-approvals/{id}/approve",
    responses((status = OK, body = WalletApproval)))]
pub async fn approve(
    call: Call,
    caller: Caller,
    Path(id): Path<AdjustmentId>,
) -> Result<Reply<WalletApproval>> {
    decide(&call, &caller, id, Action::Approve { id, by: caller.id }).await
}

/// Reject an adjustment, or withdraw one's own
#[utoipa::path(post, path = "/wallet-approvals/{id}/reject",
    responses((status = OK, body = WalletApproval)))]
pub async fn reject(
    call: Call,
    caller: Caller,
    Path(id): Path<AdjustmentId>,
) -> Result<Reply<WalletApproval>> {
    decide(&call, &caller, id, Action::Reject { id, by: caller.id }).await
}

async fn decide(
    call: &Call,
    caller: &Caller,
    id: AdjustmentId,
    action: Action,
) -> Result<Reply<WalletApproval>> {
    let unknown = || Refusal::not_found("unknown_approval", format!("there is no approval {id}"));
    let member_id = queries::approval(call, id).await?.ok_or_else(unknown)?.member_id;
    let club_id = as_manager(caller, member_id).await?.club_id;
    let outcome = call.execute(&member_id, Command { member_id, club_id, action }).await?;
    Ok(Reply::ok(shown(call, &outcome).await?))
}

/// The approval that a command asked for or decided.
pub async fn shown(service: &Service, outcome: &Outcome<Account>) -> Result<WalletApproval> {
    let approval = outcome.events.iter().find_map(WalletApproval::after);
    let mut approval = approval.ok_or_else(|| Error::internal("no event is about an approval"))?;
    notes::fill_in(service, std::slice::from_mut(&mut approval)).await?;
    Ok(approval)
}
