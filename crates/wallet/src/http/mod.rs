mod approvals;
mod club;
mod import;
mod transfers;
mod wallets;

use std::sync::Arc;

use deuce_contracts::{MemberId, member::Club};
use deuce_directory::Caller;
use deuce_kernel::Refusal;
use deuce_runtime::{Result, Service};
use utoipa_axum::{router::OpenApiRouter, routes};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(wallets::show))
        .routes(routes!(wallets::statement))
        .routes(routes!(wallets::credit))
        .routes(routes!(wallets::debit))
        .routes(routes!(wallets::set_credit_line))
        .routes(routes!(transfers::request_transfer))
        .routes(routes!(transfers::show_transfer))
        .routes(routes!(approvals::list_approvals))
        .routes(routes!(approvals::approve))
        .routes(routes!(approvals::reject))
        .routes(routes!(club::list_wallets))
        .routes(routes!(club::export))
        .routes(routes!(club::show_policy, club::change_policy))
        .routes(routes!(import::import))
}

/// The club of a wallet that the caller manages.
async fn as_manager(caller: &Caller, holder: MemberId) -> Result<Arc<Club>> {
    let club_id = caller.directory.member(holder).await?.club_id;
    caller.managed_club(club_id.ok_or_else(no_wallet)?).await
}

/// The club of a wallet that the caller holds or manages.
async fn as_holder_or_manager(caller: &Caller, holder: MemberId) -> Result<Arc<Club>> {
    if holder != caller.id {
        return as_manager(caller, holder).await;
    }
    caller.directory.club(caller.member.club_id.ok_or_else(no_wallet)?).await
}

fn no_wallet() -> Refusal {
    Refusal::not_found("no_wallet", "only a member of a club has a wallet")
}
