//! Courts and their categories.

use axum::{extract::State, http::StatusCode};
use deuce_contracts::{ClubId, CourtId, DryRun};
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply},
};

use super::{
    blocks::{AffectedBookings, close, title_key},
    managed_facility,
    views::{FacilityChange, FacilitySaved},
    visible_facility,
};
use crate::domain::{
    courts::{Court, CourtCategory, CourtCategoryDetails, CourtCategoryId, CourtDetails},
    facility::{Command, Facility, find, find_external},
};

/// The club's courts
#[utoipa::path(get, path = "/clubs/{id}/courts", params(Page),
    responses((status = OK, body = List<Court>)))]
pub async fn list_courts(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<Court>>> {
    let facility = visible_facility(&service, &caller, id).await?;
    Ok(Reply::ok(page.of(facility.state.courts.iter().cloned())?).version(facility.version))
}

/// Add a court, or replace the one with the same `externalId` (200)
#[utoipa::path(post, path = "/clubs/{id}/courts",
    responses((status = CREATED, body = FacilitySaved<Court>), (status = OK, body = FacilitySaved<Court>)))]
pub async fn add_court(
    call: Call,
    caller: Caller,
    Path(id): Path<ClubId>,
    Json(details): Json<CourtDetails>,
) -> Result<Reply<FacilitySaved<Court>>> {
    let (_, facility) = managed_facility(&call, &caller, id).await?;
    let known = find_external(&facility.state.courts, details.external_id.as_ref());
    let court = Court { court_id: known.unwrap_or_else(|| call.new_id()), details };
    save(&call, id, court, Command::SaveCourt).await
}

/// Replace a court's details
#[utoipa::path(put, path = "/clubs/{id}/courts/{courtId}",
    responses((status = OK, body = FacilitySaved<Court>)))]
pub async fn replace_court(
    call: Call,
    caller: Caller,
    Path((id, court_id)): Path<(ClubId, CourtId)>,
    Json(details): Json<CourtDetails>,
) -> Result<Reply<FacilitySaved<Court>>> {
    let (_, facility) = managed_facility(&call, &caller, id).await?;
    find(&facility.state.courts, court_id)?;
    save(&call, id, Court { court_id, details }, Command::SaveCourt).await
}

/// Remove a court, cancelling and refunding its upcoming bookings
#[utoipa::path(delete, path = "/clubs/{id}/courts/{courtId}", params(DryRun),
    responses((status = OK, body = AffectedBookings)))]
pub async fn remove_court(
    call: Call,
    caller: Caller,
    Path((id, court_id)): Path<(ClubId, CourtId)>,
    Query(DryRun { dry_run }): Query<DryRun>,
) -> Result<Reply<AffectedBookings>> {
    let (club, facility) = managed_facility(&call, &caller, id).await?;
    let before = facility.state.clone();
    let closing = close(&call, &club, facility, Command::RemoveCourt(court_id), dry_run).await?;
    let its_own = before.blocks.iter().filter(|block| block.details.court_ids == [court_id]);
    for block in its_own.filter(|_| !dry_run) {
        call.records().delete(title_key(block.block_id)).await?;
    }
    Ok(Reply::ok(closing.affected).version(closing.version))
}

/// The club's kinds of court
#[utoipa::path(get, path = "/clubs/{id}/court-categories", params(Page),
    responses((status = OK, body = List<CourtCategory>)))]
pub async fn list_categories(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<CourtCategory>>> {
    let facility = visible_facility(&service, &caller, id).await?;
    Ok(Reply::ok(page.of(facility.state.categories.iter().cloned())?).version(facility.version))
}

/// Add a category, or replace the one with the same `externalId` (200)
#[utoipa::path(post, path = "/clubs/{id}/court-categories",
    responses((status = CREATED, body = FacilitySaved<CourtCategory>), (status = OK, body = FacilitySaved<CourtCategory>)))]
pub async fn add_category(
    call: Call,
    caller: Caller,
    Path(id): Path<ClubId>,
    Json(details): Json<CourtCategoryDetails>,
) -> Result<Reply<FacilitySaved<CourtCategory>>> {
    let (_, facility) = managed_facility(&call, &caller, id).await?;
    let known = find_external(&facility.state.categories, details.external_id.as_ref());
    let category = CourtCategory { category_id: known.unwrap_or_else(|| call.new_id()), details };
    save(&call, id, category, Command::SaveCategory).await
}

/// Replace a category's details
#[utoipa::path(put, path = "/clubs/{id}/court-categories/{categoryId}",
    responses((status = OK, body = FacilitySaved<CourtCategory>)))]
pub async fn replace_category(
    call: Call,
    caller: Caller,
    Path((id, category_id)): Path<(ClubId, CourtCategoryId)>,
    Json(details): Json<CourtCategoryDetails>,
) -> Result<Reply<FacilitySaved<CourtCategory>>> {
    let (_, facility) = managed_facility(&call, &caller, id).await?;
    find(&facility.state.categories, category_id)?;
    save(&call, id, CourtCategory { category_id, details }, Command::SaveCategory).await
}

/// Remove a category that no court or rate has
#[utoipa::path(delete, path = "/clubs/{id}/court-categories/{categoryId}",
    responses((status = NO_CONTENT)))]
pub async fn remove_category(
    call: Call,
    caller: Caller,
    Path((id, category_id)): Path<(ClubId, CourtCategoryId)>,
) -> Result<StatusCode> {
    caller.managed_club(id).await?;
    call.execute::<Facility>(&id, Command::RemoveCategory(category_id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn save<T: Clone>(
    call: &Call,
    club: ClubId,
    saved: T,
    command: fn(T) -> Command,
) -> Result<Reply<FacilitySaved<T>>> {
    let outcome = call.execute::<Facility>(&club, command(saved.clone())).await?;
    Ok(FacilitySaved { saved, change: FacilityChange::of(&outcome.events) }.reply(outcome.version))
}
