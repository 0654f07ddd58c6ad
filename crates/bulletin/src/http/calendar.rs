use axum::{
    extract::State,
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::IntoResponse,
};
use deuce_directory::Caller;
use deuce_kernel::Refusal;
use deuce_runtime::{
    Result, Service,
    http::{API_ROOT, Path, Reply},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{calendar, queries};

const PAST_DAYS: i16 = 90;

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(get_feed, open_feed, revoke_feed))
        .routes(routes!(fetch_feed))
}

#[derive(Serialize, ToSchema)]
struct CalendarFeed {
    active: bool,
    /// Where calendar apps fetch it, without a token. It is shown only when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

/// Learn whether the caller has a calendar feed
#[utoipa::path(get, path = "/calendar-feed", responses((status = 200, body = CalendarFeed)))]
async fn get_feed(caller: Caller, State(service): State<Service>) -> Result<Reply<CalendarFeed>> {
    Ok(Reply::ok(CalendarFeed {
        active: calendar::is_open(&service, caller.id).await?,
        path: None,
    }))
}

/// Make a secret address for the caller's calendar feed, which revokes the one before
#[utoipa::path(post, path = "/calendar-feed", responses((status = 201, body = CalendarFeed)))]
async fn open_feed(caller: Caller, State(service): State<Service>) -> Result<impl IntoResponse> {
    caller.playing_club()?;
    let path = format!("{API_ROOT}/calendars/{}", calendar::open(&service, caller.id).await?);
    let feed = CalendarFeed { active: true, path: Some(path) };
    Ok(([(CACHE_CONTROL, "no-store")], Reply::created(feed)))
}

/// Revoke the caller's calendar feed
#[utoipa::path(delete, path = "/calendar-feed", responses((status = 204)))]
async fn revoke_feed(caller: Caller, State(service): State<Service>) -> Result<StatusCode> {
    calendar::revoke(&service, caller.id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Fetch a member's games as iCalendar
#[utoipa::path(
    get, path = "/calendars/{secret}", security(()), params(("secret" = String, Path)),
    responses((status = 200, body = String, content_type = "text/calendar")),
)]
async fn fetch_feed(
    State(service): State<Service>,
    Path(secret): Path<String>,
) -> Result<impl IntoResponse> {
    let unknown = || Refusal::not_found("unknown_feed", "there is no such feed, or it is revoked");
    let member = calendar::owner_of(&service, &secret).await?.ok_or_else(unknown)?;
    let owner = Caller::identify(&service, member).await?;
    let club = owner.playing_club()?;
    let from = club.time_zone.today(service.now()).plus_days(-PAST_DAYS);
    let headers = [
        (CONTENT_TYPE, "text/calendar; charset=utf-8"),
        (CACHE_CONTROL, "private, no-cache"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, calendar::render(club, &queries::games_of(&service, member, from).await?)))
}
