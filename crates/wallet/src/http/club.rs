//! A club's wallets as a whole.

use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use deuce_contracts::{ClubId, Day, Money, wallet::WalletPolicy};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply, nullable},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    domain::policy::{Change, Policy},
    export::Export,
    queries,
    views::Wallet,
};

/// List the wallets of a club's members
#[utoipa::path(get, path = "/clubs/{id}/wallets", params(Page),
    responses((status = OK, body = List<Wallet>)))]
pub async fn list_wallets(
    State(service): State<Service>,
    caller: Caller,
    Path(club_id): Path<ClubId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<Wallet>>> {
    let club = caller.managed_club(club_id).await?;
    let list = queries::club_figures(&service, club_id, &page).await?;
    Ok(Reply::ok(list.map(|figures| figures.in_currency(&club.currency))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// The first day.
    #[param(inline)]
    from: Day,
    /// The last day.
    #[param(inline)]
    to: Day,
}

/// Export a period's books as CSV
#[utoipa::path(get, path = "/clubs/{id}/wallet-export", params(Period),
    responses((status = OK, body = String, content_type = "text/csv")))]
pub async fn export(
    State(service): State<Service>,
    caller: Caller,
    Path(club_id): Path<ClubId>,
    Query(Period { from, to }): Query<Period>,
) -> Result<impl IntoResponse> {
    let club = caller.managed_club(club_id).await?;
    ensure(from <= to, || Refusal::invalid("invalid_value", "to must not be before from"))?;
    let export = Export::start(service, club, from, to).await?;
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"wallets-{from}-to-{to}.csv\"")),
    ];
    Ok((headers, Body::from_stream(export.into_stream())))
}

/// Show a club's limits on money
#[utoipa::path(get, path = "/clubs/{id}/wallet-policy",
    responses((status = OK, body = WalletPolicy)))]
pub async fn show_policy(
    State(service): State<Service>,
    caller: Caller,
    Path(club_id): Path<ClubId>,
) -> Result<Reply<WalletPolicy>> {
    caller.visible_club(club_id).await?;
    let policy = service.load::<Policy>(&club_id).await?;
    Ok(Reply::ok(policy.state.0).version(policy.version))
}

/// A limit that is left out stays as it is, and `null` lifts it.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewWalletPolicy {
    #[serde(default, deserialize_with = "nullable")]
    approval_above: Option<Option<Money>>,
    #[serde(default, deserialize_with = "nullable")]
    daily_transfer_limit: Option<Option<Money>>,
}

/// Change a club's limits on money
#[utoipa::path(put, path = "/clubs/{id}/wallet-policy",
    responses((status = OK, body = WalletPolicy)))]
pub async fn change_policy(
    call: Call,
    caller: Caller,
    Path(club_id): Path<ClubId>,
    Json(body): Json<NewWalletPolicy>,
) -> Result<Reply<WalletPolicy>> {
    caller.managed_club(club_id).await?;
    let NewWalletPolicy { approval_above, daily_transfer_limit } = body;
    let change = Change { club_id, by: caller.id, approval_above, daily_transfer_limit };
    let outcome = call.execute::<Policy>(&club_id, change).await?;
    Ok(Reply::ok(outcome.state.0).version(outcome.version))
}
