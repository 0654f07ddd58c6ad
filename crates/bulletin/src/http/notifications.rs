use axum::extract::State;
use deuce_contracts::mail::MailStatus;
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{Json, List, Page, Query, Reply},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    domain::{
        notice::{Notice, NotificationId},
        preferences::NoticePreferences,
        wording::Wording,
    },
    inbox::{self, Inbox},
    mail, queries,
};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_notifications))
        .routes(routes!(count_unread))
        .routes(routes!(mark_read))
        .routes(routes!(get_preferences, change_preferences))
        .routes(routes!(get_mail_status))
}

#[derive(Serialize, ToSchema)]
struct Notification {
    #[serde(flatten)]
    notice: Notice,
    #[serde(flatten)]
    wording: Wording,
    read: bool,
}

/// List the caller's notifications of the last 90 days, newest first
#[utoipa::path(get, path = "/notifications", params(Page), responses((status = 200, body = List<Notification>)))]
async fn list_notifications(
    caller: Caller,
    State(service): State<Service>,
    Query(page): Query<Page>,
) -> Result<Reply<List<Notification>>> {
    let Some(club) = caller.member.club_id else { return Ok(Reply::ok(page.of([])?)) };
    let (club, inbox) =
        (caller.directory.club(club).await?, Inbox::open(&service, caller.id).await?);
    Ok(Reply::ok(queries::notices(&service, &inbox, &page).await?.map(|notice| Notification {
        wording: Wording::of_notice(&notice, &club.currency),
        read: inbox.is_read(notice.notification_id),
        notice,
    })))
}

#[derive(Serialize, ToSchema)]
struct UnreadCount {
    unread: usize,
}

/// Count the caller's unread notifications
#[utoipa::path(get, path = "/notifications/unread", responses((status = 200, body = UnreadCount)))]
async fn count_unread(
    caller: Caller,
    State(service): State<Service>,
) -> Result<Reply<UnreadCount>> {
    let inbox = Inbox::open(&service, caller.id).await?;
    Ok(Reply::ok(UnreadCount { unread: queries::unread(&service, &inbox).await?.len() }))
}

#[derive(Deserialize, ToSchema)]
struct ReadMarks {
    /// All, unless given.
    ids: Option<Vec<NotificationId>>,
}

/// Mark notifications as read
#[utoipa::path(post, path = "/notifications/read", responses((status = 200, body = UnreadCount)))]
async fn mark_read(
    caller: Caller,
    State(service): State<Service>,
    Json(body): Json<ReadMarks>,
) -> Result<Reply<UnreadCount>> {
    let inbox = Inbox::open(&service, caller.id).await?;
    let is_meant = |id: &NotificationId| body.ids.as_ref().is_none_or(|ids| ids.contains(id));
    let (meant, rest): (Vec<_>, Vec<_>) =
        queries::unread(&service, &inbox).await?.into_iter().partition(is_meant);
    inbox.mark_read(&service, &meant).await?;
    Ok(Reply::ok(UnreadCount { unread: rest.len() }))
}

/// Get which notifications the caller wants
#[utoipa::path(get, path = "/notifications/preferences", responses((status = 200, body = NoticePreferences)))]
async fn get_preferences(
    caller: Caller,
    State(service): State<Service>,
) -> Result<Reply<NoticePreferences>> {
    inbox::preferences(&service, caller.id).await.map(Reply::ok)
}

/// Choose which notifications the caller gets
///
/// What is left out stays as it is.
#[utoipa::path(put, path = "/notifications/preferences", responses((status = 200, body = NoticePreferences)))]
async fn change_preferences(
    caller: Caller,
    State(service): State<Service>,
    Json(changes): Json<NoticePreferences>,
) -> Result<Reply<NoticePreferences>> {
    inbox::choose(&service, caller.id, &changes).await.map(Reply::ok)
}

/// Learn whether this deployment sends mail
#[utoipa::path(get, path = "/mail", security(()), responses((status = 200, body = MailStatus)))]
async fn get_mail_status(State(service): State<Service>) -> Result<Reply<MailStatus>> {
    Ok(Reply::ok(MailStatus { configured: mail::is_configured(&service).await? }))
}
