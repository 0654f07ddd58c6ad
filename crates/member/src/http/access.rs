//! Getting in without a password: invitations, resets, and what a join page shows.

use std::time::Duration;

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, header::CACHE_CONTROL},
    response::IntoResponse,
    routing::post,
};
use deuce_contracts::{
    ClubId, MemberId, Name,
    mail::{AccessPurpose, MailStatus, RECIPIENT_PATH, Recipient, RecipientQuery},
    member::JoinPolicy,
};
use deuce_directory::{Caller, Directory};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Context, Error, Result, Service,
    http::{API_ROOT, BODY_LIMIT, Call, Json, Path, Reply, read_body},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::members::not_oneself;
use crate::{
    codes::{self, Channel},
    domain::{Access, Password, UserName},
    profiles, sessions,
    views::MemberView,
};

/// Longer than the work takes, so that the time does not tell who has an account.
const RESET_ANSWER_TIME: Duration = Duration::from_millis(500);

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(make_invitation_code, revoke_codes))
        .routes(routes!(mail_invitation))
        .routes(routes!(ask_for_reset))
        .routes(routes!(redeem))
        .routes(routes!(get_public_club))
}

pub fn internal_routes() -> Router<Service> {
    Router::new().route(RECIPIENT_PATH, post(recipient))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct InvitationCode {
    #[schema(example = "7K2M-Q9XD-4TWB")]
    code: String,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
}

/// Make a printable code with which a member sets their password
///
/// It is shown only now, works once within 14 days, and replaces the code printed before.
#[utoipa::path(post, path = "/members/{id}/invitation-code", responses((status = 201, body = InvitationCode)))]
async fn make_invitation_code(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<MemberId>,
) -> Result<impl IntoResponse> {
    caller.managed_member(id).await?;
    not_oneself(&caller, id, "make a code for themselves")?;
    let person = profiles::get(&service, id).await?;
    let (code, expires_at) = codes::issue(&service, &person, Channel::Print).await?;
    Ok(([(CACHE_CONTROL, "no-store")], Reply::created(InvitationCode { code, expires_at })))
}

/// Revoke a member's codes, printed and mailed
#[utoipa::path(delete, path = "/members/{id}/invitation-code", responses((status = 204)))]
async fn revoke_codes(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<MemberId>,
) -> Result<StatusCode> {
    caller.managed_member(id).await?;
    codes::revoke_all(&service, id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Mail a member a link with which they set their password
///
/// Refused with `no_email` if they have no address, or `mail_not_configured`.
#[utoipa::path(post, path = "/members/{id}/invitation-mail", responses((status = 202)))]
async fn mail_invitation(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
) -> Result<StatusCode> {
    caller.managed_member(id).await?;
    ensure(profiles::get(&call, id).await?.profile.email.is_some(), || {
        Refusal::conflict("no_email", "the member has no e-mail address; print a code instead")
    })?;
    ensure(mail_status(&call).await.is_none_or(|status| status.configured), || {
        Refusal::conflict("mail_not_configured", "this server sends no mail; print a code instead")
    })?;
    call.execute::<Access>(&id, (id, AccessPurpose::Invitation)).await?;
    Ok(StatusCode::ACCEPTED)
}

/// Only advice. While the bulletin service is away there is none, and the mail waits for it.
async fn mail_status(service: &Service) -> Option<MailStatus> {
    let request = Request::get(format!("{API_ROOT}/mail")).body(Body::empty()).ok()?;
    let answer = service.api().ok()?.call(None, request).await;
    serde_json::from_slice(&read_body(answer.into_body(), BODY_LIMIT).await.ok()?).ok()
}

#[derive(Deserialize, ToSchema)]
struct ResetWish {
    /// An e-mail address or a user name.
    #[serde(alias = "email")]
    login: String,
}

/// Ask for a mail with which to reset a password
///
/// The answer is the same whether or not anyone has this login.
#[utoipa::path(post, path = "/auth/reset", security(()), responses((status = 202)))]
async fn ask_for_reset(
    State(service): State<Service>,
    Json(body): Json<ResetWish>,
) -> Result<StatusCode> {
    let requested = async {
        for id in sessions::who_signs_in_as(&service, &body.login).await? {
            // Not the request's own context: its `If-Match` or a replay would show in the answer.
            let context = Context::new(&service);
            context.execute::<Access>(&id, (id, AccessPurpose::Reset)).await?;
        }
        Ok::<_, Error>(StatusCode::ACCEPTED)
    };
    tokio::join!(requested, tokio::time::sleep(RESET_ANSWER_TIME)).0
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Redemption {
    /// From an invitation or a reset mail. Case, spaces and dashes do not matter.
    code: String,
    password: Password,
    /// Made from the name, if the member has none and gives none.
    user_name: Option<UserName>,
}

/// Set a password with a one-time code
///
/// This signs the member out everywhere. They can then sign in with the answer's `userName`.
#[utoipa::path(post, path = "/auth/redeem", security(()), responses((status = 200, body = MemberView)))]
async fn redeem(call: Call, Json(body): Json<Redemption>) -> Result<Reply<MemberView>> {
    Ok(codes::redeem(&call, &body.code, body.password, body.user_name).await?.reply(Reply::ok))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PublicClub {
    club_id: ClubId,
    name: Name,
    join_policy: JoinPolicy,
    /// Nobody can join a locked club.
    locked: bool,
}

/// Get what a club's join page shows
#[utoipa::path(get, path = "/clubs/{id}/public", security(()), responses((status = 200, body = PublicClub)))]
async fn get_public_club(
    State(service): State<Service>,
    Path(club_id): Path<ClubId>,
) -> Result<Reply<PublicClub>> {
    let club = Directory::open(&service).await?.club(club_id).await?;
    let (name, join_policy, locked) = (club.name.clone(), club.join_policy, club.locked);
    Ok(Reply::ok(PublicClub { club_id, name, join_policy, locked }))
}

async fn recipient(
    State(service): State<Service>,
    Json(query): Json<RecipientQuery>,
) -> Result<Reply<Option<Recipient>>> {
    let person = profiles::find(&service, query.member_id).await?;
    let Some((person, email)) = person.and_then(|it| Some((it.clone(), it.profile.email?))) else {
        return Ok(Reply::ok(None));
    };
    let mut mentioned = vec![];
    for id in query.mentioned {
        mentioned.extend(profiles::find(&service, id).await?.map(|other| other.profile.name));
    }
    let code = match query.code_for {
        Some(purpose) => Some(codes::issue(&service, &person, Channel::Mail(purpose)).await?.0),
        None => None,
    };
    let (name, email) = (person.profile.name, email.to_string());
    Ok(Reply::ok(Some(Recipient { name, email, mentioned, code })))
}
