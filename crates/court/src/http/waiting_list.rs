use axum::{extract::State, http::StatusCode};
use deuce_contracts::{BookingId, Reason};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, RefusalKind};
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply},
};

use super::wishes::{BookingWish, Resolved};
use crate::{
    domain::{
        ClubDay, require,
        waiting_list::{Command, WaitingEntry, WaitingList, WaitingState},
    },
    queries::WaitingEntries,
};

/// Wait for a court, and have it booked as soon as one is free
#[utoipa::path(post, path = "/waiting-list", responses((status = CREATED, body = WaitingEntry)))]
pub async fn join_waiting_list(
    call: Call,
    caller: Caller,
    Json(asked): Json<BookingWish>,
) -> Result<Reply<WaitingEntry>> {
    let Resolved { club, terms, wish, objection } = asked.resolve(&call, &caller).await?;
    require(!wish.overrides, "overrideRules does not apply to the waiting list")?;
    let verdict = terms.check_times(&wish, call.now()).and_then(|()| {
        let on_an_empty_day = terms.find(&wish, &[], call.now());
        on_an_empty_day.map(drop).map_err(|Reason { code, detail, .. }| Refusal {
            kind: RefusalKind::Invalid,
            code: code.into(),
            detail,
        })
    });
    let entry = WaitingEntry {
        entry_id: call.new_id(),
        club_id: club.club_id,
        state: WaitingState::Waiting,
        players: wish.member_ids().collect(),
        guests: wish.guests,
        within: wish.within,
        duration_minutes: wish.minutes,
        court_id: wish.court_id,
    };
    let day = ClubDay(club.club_id, wish.within.date);
    let call = call.unless(objection.or(verdict.err()));
    call.execute::<WaitingList>(&day, Command::Join(entry.clone())).await?;
    Ok(Reply::created(entry))
}

/// The caller's entries that are still waiting
#[utoipa::path(get, path = "/waiting-list", params(Page),
    responses((status = OK, body = List<WaitingEntry>)))]
pub async fn list_waiting(
    State(service): State<Service>,
    caller: Caller,
    Query(page): Query<Page>,
) -> Result<Reply<List<WaitingEntry>>> {
    let now = caller.playing_club()?.time_zone.wall_clock(service.now());
    Ok(Reply::ok(WaitingEntries::open(&service).await?.of(caller.id, now, &page).await?))
}

/// Stop waiting
#[utoipa::path(delete, path = "/waiting-list/{id}", responses((status = NO_CONTENT)))]
pub async fn leave_waiting_list(
    call: Call,
    caller: Caller,
    Path(id): Path<BookingId>,
) -> Result<StatusCode> {
    // An entry that was just booked must not seem to have been left.
    call.settle().await;
    let entry = WaitingEntries::open(&call).await?.get(id).await?;
    caller.self_or_managed_member(entry.players[0]).await?;
    let day = ClubDay(entry.club_id, entry.within.date);
    call.execute::<WaitingList>(&day, Command::Leave(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
