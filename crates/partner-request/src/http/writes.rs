use deuce_contracts::{
    Day, RequestId, Slot, TimeOfDay,
    member::{Club, Level},
    partner_request::{PartnerRequest, RequestWishes},
};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result,
    http::{Call, Json, Path, Reply},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{find, views::PartnerRequestView};
use crate::{
    domain::{Acceptance, Command, Post, Request, WindowChange, unknown_request},
    queries,
};

type Answer = Result<Reply<PartnerRequestView>>;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewPartnerRequest {
    date: Day,
    /// The window in which the caller can play.
    start_time: TimeOfDay,
    end_time: TimeOfDay,
    /// 60 unless given, or the window if that is shorter.
    duration_minutes: Option<u16>,
    /// 2 unless given, or 4.
    players: Option<u8>,
    /// Books a game with other such requests that fit, with nobody having to accept.
    auto_match: Option<bool>,
    min_level: Option<Level>,
    max_level: Option<Level>,
    favourites_only: Option<bool>,
}

/// Posts a request, which opens once a court is known to be free in its window.
#[utoipa::path(post, path = "/partner-requests", request_body = NewPartnerRequest,
    responses((status = 201, description = "The request", body = PartnerRequestView)))]
pub async fn post(caller: Caller, call: Call, Json(new): Json<NewPartnerRequest>) -> Answer {
    let club = caller.playing_club()?;
    ensure(matches!(new.players, None | Some(2 | 4)), || {
        Refusal::invalid("invalid_value", "players must be 2 or 4")
    })?;
    let id = call.new_id();
    let post = Post {
        id,
        club_id: club.club_id,
        owner: caller.id,
        window: Slot { date: new.date, start_time: new.start_time, end_time: new.end_time },
        duration_minutes: new.duration_minutes,
        wishes: RequestWishes {
            doubles: new.players == Some(4),
            auto_match: new.auto_match == Some(true),
            min_level: new.min_level,
            max_level: new.max_level,
            favourites_only: new.favourites_only == Some(true),
        },
        calendar: queries::calendar(&call, club).await?,
    };
    let outcome = call.create::<Request>(&id, Command::Post(post)).await?;
    let latest = call.wait_until(&id, outcome, Request::is_settled).await;
    let request = latest.state.current.as_ref().ok_or_else(unknown_request)?;
    let view = PartnerRequestView::new(request, latest.version, caller.member.level);
    Ok(Reply::created(view).version(latest.version))
}

/// Moves an open request. If the new window is refused, the old one comes back with a `reason`.
#[utoipa::path(patch, path = "/partner-requests/{id}", request_body = WindowChange,
    responses((status = 200, description = "The request", body = PartnerRequestView)))]
pub async fn change(
    caller: Caller,
    call: Call,
    Path(id): Path<RequestId>,
    Json(change): Json<WindowChange>,
) -> Answer {
    let (_, club) = in_own_club(&caller, &call, id).await?;
    let calendar = queries::calendar(&call, club).await?;
    run(&caller, &call, id, Command::Change { by: caller.id, change, calendar }).await
}

/// Both times or neither, which means the earliest free slot.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartnerRequestAcceptance {
    start_time: Option<TimeOfDay>,
    end_time: Option<TimeOfDay>,
}

/// Takes a seat. Taking the last one books the court.
#[utoipa::path(post, path = "/partner-requests/{id}/accept", request_body = PartnerRequestAcceptance,
    responses((status = 200, description = "The request", body = PartnerRequestView)))]
pub async fn accept(
    caller: Caller,
    call: Call,
    Path(id): Path<RequestId>,
    Json(chosen): Json<PartnerRequestAcceptance>,
) -> Answer {
    ensure(chosen.start_time.is_some() == chosen.end_time.is_some(), || {
        Refusal::malformed("malformed", "give both startTime and endTime, or neither")
    })?;
    let (request, club) = in_own_club(&caller, &call, id).await?;
    let acceptance = Acceptance {
        player: caller.member.as_ref().into(),
        owners_favourites: caller.directory.member(request.owner).await?.favourites.clone(),
        times: chosen.start_time.zip(chosen.end_time),
        booking_id: call.new_id(),
        calendar: queries::calendar(&call, club).await?,
    };
    run(&caller, &call, id, Command::Accept(acceptance)).await
}

/// Gives up a seat in a request for four that is not full yet.
#[utoipa::path(post, path = "/partner-requests/{id}/leave",
    responses((status = 200, description = "The request", body = PartnerRequestView)))]
pub async fn leave(caller: Caller, call: Call, Path(id): Path<RequestId>) -> Answer {
    in_own_club(&caller, &call, id).await?;
    run(&caller, &call, id, Command::Leave(caller.id)).await
}

/// Cancels a request, and with it its booking and the requests that share that.
#[utoipa::path(post, path = "/partner-requests/{id}/cancel",
    responses((status = 200, description = "The request", body = PartnerRequestView)))]
pub async fn cancel(caller: Caller, call: Call, Path(id): Path<RequestId>) -> Answer {
    let club = caller.visible_club(find(&call, id).await?.club_id).await?;
    let (is_manager, zone) = (caller.manages(&club), club.time_zone.clone());
    run(&caller, &call, id, Command::Cancel { by: caller.id, is_manager, zone }).await
}

async fn in_own_club<'a>(
    caller: &'a Caller,
    call: &Call,
    id: RequestId,
) -> Result<(PartnerRequest, &'a Club)> {
    let (request, club) = (find(call, id).await?, caller.playing_club()?);
    ensure(request.club_id == club.club_id, || {
        Refusal::forbidden("other_club", "the request belongs to another club")
    })?;
    Ok((request, club))
}

async fn run(caller: &Caller, call: &Call, id: RequestId, command: Command) -> Answer {
    let outcome = call.execute::<Request>(&id, command).await?;
    let latest = call.wait_until(&id, outcome, Request::is_settled).await;
    PartnerRequestView::reply(&caller.directory, latest).await
}
