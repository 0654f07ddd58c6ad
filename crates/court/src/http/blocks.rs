//! Blocks, closures and holidays.

use axum::{extract::State, http::StatusCode};
use deuce_contracts::{ClubId, DryRun, Name, member::Club};
use deuce_directory::Caller;
use deuce_kernel::Aggregate;
use deuce_runtime::{
    Result, Service, Versioned,
    http::{Call, Json, List, Page, Path, Query, Reply},
};
use futures::future::try_join_all;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    managed_facility,
    views::{BookingView, FacilityChange, FacilitySaved},
    visible_facility,
};
use crate::{
    desk,
    domain::{
        blocks::{CourtBlock, CourtBlockDetails, CourtBlockId},
        facility::{Command, Facility, find, find_external},
    },
};

#[derive(Serialize, ToSchema)]
pub struct AffectedBookings {
    /// The upcoming bookings that the change covers, as they were before it.
    bookings: Vec<BookingView>,
}

#[derive(Serialize, ToSchema)]
pub struct PlacedBlock {
    #[serde(flatten)]
    block: CourtBlock,
    #[serde(flatten)]
    affected: AffectedBookings,
}

/// The club's blocks, closures and holidays
#[utoipa::path(get, path = "/clubs/{id}/blocks", params(Page),
    responses((status = OK, body = List<CourtBlock>)))]
pub async fn list_blocks(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<CourtBlock>>> {
    let facility = visible_facility(&service, &caller, id).await?;
    let mut blocks = page.of(facility.state.blocks.iter().cloned())?;
    add_titles(&service, &mut blocks.items).await?;
    Ok(Reply::ok(blocks).version(facility.version))
}

/// Block or close courts, or replace the block with the same `externalId` (200)
#[utoipa::path(post, path = "/clubs/{id}/blocks", params(DryRun),
    responses((status = CREATED, body = FacilitySaved<PlacedBlock>), (status = OK, body = FacilitySaved<PlacedBlock>)))]
pub async fn add_block(
    call: Call,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(DryRun { dry_run }): Query<DryRun>,
    Json(details): Json<CourtBlockDetails>,
) -> Result<Reply<FacilitySaved<PlacedBlock>>> {
    let (club, facility) = managed_facility(&call, &caller, id).await?;
    let known = find_external(&facility.state.blocks, details.external_id.as_ref());
    let block = CourtBlock { block_id: known.unwrap_or_else(|| call.new_id()), details };
    save(&call, &club, facility, block, dry_run).await
}

/// Replace a block
#[utoipa::path(put, path = "/clubs/{id}/blocks/{blockId}", params(DryRun),
    responses((status = OK, body = FacilitySaved<PlacedBlock>)))]
pub async fn replace_block(
    call: Call,
    caller: Caller,
    Path((id, block_id)): Path<(ClubId, CourtBlockId)>,
    Query(DryRun { dry_run }): Query<DryRun>,
    Json(details): Json<CourtBlockDetails>,
) -> Result<Reply<FacilitySaved<PlacedBlock>>> {
    let (club, facility) = managed_facility(&call, &caller, id).await?;
    find(&facility.state.blocks, block_id)?;
    save(&call, &club, facility, CourtBlock { block_id, details }, dry_run).await
}

/// Lift a block
#[utoipa::path(delete, path = "/clubs/{id}/blocks/{blockId}", responses((status = NO_CONTENT)))]
pub async fn remove_block(
    call: Call,
    caller: Caller,
    Path((id, block_id)): Path<(ClubId, CourtBlockId)>,
) -> Result<StatusCode> {
    caller.managed_club(id).await?;
    call.execute::<Facility>(&id, Command::RemoveBlock(block_id)).await?;
    call.records().delete(title_key(block_id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn save(
    call: &Call,
    club: &Club,
    facility: Versioned<Facility>,
    block: CourtBlock,
    dry_run: bool,
) -> Result<Reply<FacilitySaved<PlacedBlock>>> {
    let mut untitled = block.clone();
    let title = untitled.details.title.take();
    let Closing { mut change, affected, version, replayed } =
        close(call, club, facility, Command::SaveBlock(untitled), dry_run).await?;

    let key = title_key(block.block_id);
    let stored = call.records().get::<Option<Name>>(key.clone()).await?;
    // A repeat only finishes what a crash left undone.
    if stored.as_ref().is_none_or(|stored| *stored != title && !replayed) {
        if !dry_run {
            call.records().put(key, &title).await?;
        }
        if change == FacilityChange::Unchanged {
            change = FacilityChange::Updated;
        }
    }
    let saved = FacilitySaved { saved: PlacedBlock { block, affected }, change };
    Ok(if dry_run { Reply::ok(saved).version(version) } else { saved.reply(version) })
}

pub struct Closing {
    pub affected: AffectedBookings,
    pub version: u64,
    change: FacilityChange,
    replayed: bool,
}

/// Lists the bookings that a command covers and then, unless this is a dry run, carries it out.
pub async fn close(
    call: &Call,
    club: &Club,
    facility: Versioned<Facility>,
    command: Command,
    dry_run: bool,
) -> Result<Closing> {
    let foreseen = facility.state.decide(&command, call.now());
    let bookings = match foreseen.as_deref() {
        Ok([event]) => desk::upcoming_under(call, club, event).await?,
        _ => vec![],
    };
    let affected = AffectedBookings { bookings: bookings.into_iter().map(Into::into).collect() };
    let (events, version, replayed) = if dry_run {
        (foreseen?, facility.version, false)
    } else {
        let outcome = call.execute::<Facility>(&club.club_id, command).await?;
        // The cancellations are a reaction, which the answer should not overtake.
        call.settle().await;
        (outcome.events, outcome.version, outcome.replayed)
    };
    Ok(Closing { affected, version, change: FacilityChange::of(&events), replayed })
}

pub async fn add_titles(service: &Service, blocks: &mut [CourtBlock]) -> Result<()> {
    let keys = blocks.iter().map(|block| title_key(block.block_id));
    let titles = try_join_all(keys.map(|key| service.records().get::<Option<Name>>(key))).await?;
    for (block, title) in blocks.iter_mut().zip(titles) {
        block.details.title = title.flatten();
    }
    Ok(())
}

/// A title may name a person, so it is kept in an erasable record.
pub fn title_key(block: CourtBlockId) -> String {
    format!("block-title/{block}")
}
