use axum::extract::State;
use deuce_contracts::{
    ClubId, Currency, Name, Zone,
    member::{Club, JoinPolicy},
};
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    domain::{ClubChanges, ClubCommand, ClubState, club_id_of},
    queries::{self, ClubFilter},
    views::ClubView,
};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(found_club, list_clubs))
        .routes(routes!(get_club, change_club))
        .routes(routes!(lock_club))
        .routes(routes!(unlock_club))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NewClub {
    name: Name,
    time_zone: Zone,
    currency: Currency,
    parent_id: Option<ClubId>,
    join_policy: Option<JoinPolicy>,
    /// Its key in another system, which no other club below the same parent has.
    external_id: Option<Name>,
}

/// Found a club
///
/// Needs a manager of the parent, or an operator if there is no parent.
#[utoipa::path(post, path = "/clubs", responses((status = 201, body = ClubView)))]
async fn found_club(
    caller: Caller,
    call: Call,
    Json(body): Json<NewClub>,
) -> Result<Reply<ClubView>> {
    let ancestors = match body.parent_id {
        Some(parent) => [&caller.managed_club(parent).await?.ancestors[..], &[parent]].concat(),
        None => caller.require_operator().map(|()| vec![])?,
    };
    let NewClub { name, time_zone, currency, join_policy, parent_id, external_id } = body;
    let club_id = external_id.map_or_else(|| call.new_id(), |key| club_id_of(parent_id, &key));
    let join_policy = join_policy.unwrap_or_default();
    let club = Club { club_id, name, ancestors, time_zone, currency, join_policy, locked: false };
    let founded = call.create::<ClubState>(&club_id, ClubCommand::Found(club)).await?;
    Ok(Reply::created(view(&founded.state)?).version(founded.version))
}

/// List the clubs that the caller belongs to or manages
#[utoipa::path(get, path = "/clubs", params(ClubFilter, Page), responses((status = 200, body = List<ClubView>)))]
async fn list_clubs(
    caller: Caller,
    State(service): State<Service>,
    Query(filter): Query<ClubFilter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<ClubView>>> {
    Ok(Reply::ok(queries::clubs(&service, &caller, filter, &page).await?.map(ClubView::from)))
}

/// Get a club
#[utoipa::path(get, path = "/clubs/{id}", responses((status = 200, body = ClubView)))]
async fn get_club(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<ClubId>,
) -> Result<Reply<ClubView>> {
    caller.visible_club(id).await?;
    let club = service.load::<ClubState>(&id).await?;
    Ok(Reply::ok(view(&club.state)?).version(club.version))
}

/// Change a club
#[utoipa::path(patch, path = "/clubs/{id}", responses((status = 200, body = ClubView)))]
async fn change_club(
    caller: Caller,
    call: Call,
    Path(id): Path<ClubId>,
    Json(body): Json<ClubChanges>,
) -> Result<Reply<ClubView>> {
    manage(&caller, &call, id, ClubCommand::Change(body)).await
}

/// Lock a club
///
/// Its members can no longer sign in, and their open and upcoming games are cancelled. The clubs
/// below it are not locked.
#[utoipa::path(post, path = "/clubs/{id}/lock", responses((status = 200, body = ClubView)))]
async fn lock_club(caller: Caller, call: Call, Path(id): Path<ClubId>) -> Result<Reply<ClubView>> {
    manage(&caller, &call, id, ClubCommand::Lock).await
}

/// Unlock a club
#[utoipa::path(post, path = "/clubs/{id}/unlock", responses((status = 200, body = ClubView)))]
async fn unlock_club(
    caller: Caller,
    call: Call,
    Path(id): Path<ClubId>,
) -> Result<Reply<ClubView>> {
    manage(&caller, &call, id, ClubCommand::Unlock).await
}

async fn manage(
    caller: &Caller,
    call: &Call,
    id: ClubId,
    command: ClubCommand,
) -> Result<Reply<ClubView>> {
    caller.managed_club(id).await?;
    let outcome = call.execute::<ClubState>(&id, command).await?;
    Ok(Reply::ok(view(&outcome.state)?).version(outcome.version))
}

fn view(state: &ClubState) -> Result<ClubView> {
    Ok(state.club()?.clone().into())
}
