//! Accepting a task, and looking at it.

use axum::extract::State;
use deuce_contracts::{ClubId, DryRun};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service, Versioned,
    http::{Call, List, Page, Path, Query, Reply},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    domain::{
        line::{ImportLine, ImportResult},
        task::{Command, Import, ImportCounts, ImportId, ImportSaga, ImportState, Task},
    },
    history, queries,
    reading::{ImportLayout, ListOptions},
    uploads,
};

#[derive(Serialize, ToSchema)]
pub struct ImportView {
    #[serde(flatten)]
    import: Import,
    /// Of a member list, for as long as the history is kept.
    #[serde(flatten)]
    layout: Option<ImportLayout>,
}

/// A file that has been read and found fit.
pub struct Order<'a> {
    pub file: &'a [u8],
    pub list: Option<(ClubId, ListOptions, ImportLayout)>,
    pub sagas: Vec<ImportSaga>,
    pub total: usize,
}

pub async fn accept(
    call: &Call,
    caller: &Caller,
    trial: DryRun,
    order: Order<'_>,
) -> Result<Reply<ImportView>> {
    let id = call.new_id();
    let import = Import {
        import_id: id,
        club_id: order.list.as_ref().map(|(club, ..)| *club),
        started_by: caller.id,
        dry_run: trial.dry_run,
        sagas: order.sagas,
        state: ImportState::Accepted,
        attempt: 0,
        counts: ImportCounts::default(),
        total: order.total as u64,
        reason: None,
        reason_detail: None,
        accepted_at: call.now(),
        ended_at: None,
    };
    // A repeat of the request must not bring back a file that has been deleted.
    if call.load::<Task>(&id).await?.version == 0 {
        let mut options = ListOptions::default();
        if let Some((_, given, mut layout)) = order.list {
            layout.columns.iter_mut().for_each(|column| column.samples.clear());
            history::write_layout(call, id, &layout).await?;
            options = given;
        }
        uploads::store(call, id, order.file, options).await?;
    }
    let accepted = call.create::<Task>(&id, Command::Accept(import)).await?;
    let ended = |task: &Task| task.import().is_ok_and(Import::has_ended);
    view(call, call.wait_until(&id, accepted, ended).await, Reply::accepted).await
}

/// Get an import's state and counts
#[utoipa::path(get, path = "/imports/{id}", responses((status = OK, body = ImportView)))]
pub async fn get_import(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ImportId>,
) -> Result<Reply<ImportView>> {
    view(&service, visible(&service, &caller, id).await?, Reply::ok).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HistoryFilter {
    /// Only the lines with this result.
    #[param(inline)]
    result: Option<ImportResult>,
}

/// List what an import did, in the order of its file
///
/// The history is kept for seven days.
#[utoipa::path(get, path = "/imports/{id}/history", params(HistoryFilter, Page),
    responses((status = OK, body = List<ImportLine>)))]
pub async fn get_history(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ImportId>,
    Query(filter): Query<HistoryFilter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<ImportLine>>> {
    visible(&service, &caller, id).await?;
    history::page(&service, id, filter.result, &page).await.map(Reply::ok)
}

/// List the imports of member lists into a club, newest first
#[utoipa::path(get, path = "/clubs/{id}/imports", params(Page),
    responses((status = OK, body = List<Import>)))]
pub async fn list_club_imports(
    State(service): State<Service>,
    caller: Caller,
    Path(club): Path<ClubId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<Import>>> {
    caller.managed_club(club).await?;
    queries::of_club(&service, club, &page).await.map(Reply::ok)
}

/// List the imports that the caller started, newest first
#[utoipa::path(get, path = "/imports", params(Page), responses((status = OK, body = List<Import>)))]
pub async fn list_own_imports(
    State(service): State<Service>,
    caller: Caller,
    Query(page): Query<Page>,
) -> Result<Reply<List<Import>>> {
    queries::started_by(&service, caller.id, &page).await.map(Reply::ok)
}

/// A list is its club's managers' to see, and a document its sender's.
async fn visible(service: &Service, caller: &Caller, id: ImportId) -> Result<Versioned<Task>> {
    let task = service.load::<Task>(&id).await?;
    let import = task.state.import()?;
    match import.club_id {
        Some(club) => drop(caller.managed_club(club).await?),
        None => {
            super::documents::may_import(caller)?;
            ensure(import.started_by == caller.id || caller.is_operator(), || {
                Refusal::forbidden("forbidden", "this is someone else's import")
            })?;
        }
    }
    Ok(task)
}

async fn view(
    service: &Service,
    task: Versioned<Task>,
    status: fn(ImportView) -> Reply<ImportView>,
) -> Result<Reply<ImportView>> {
    let import = task.state.import()?.clone();
    let layout = history::layout(service, import.import_id).await?;
    Ok(status(ImportView { import, layout }).version(task.version))
}
