//! What can be done without a token.

use axum::{Router, extract::State, http::StatusCode, routing::post};
use deuce_contracts::{
    ClubId, Name,
    member::{JoinPolicy, MemberState},
    session::{Credentials, REFRESH_PATH, RefreshToken, SIGN_IN_PATH, SIGN_OUT_PATH, Session},
};
use deuce_directory::Directory;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, Reply},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    domain::{Email, Password},
    enrolment::{NewMember, enrol},
    sessions, setup,
    views::MemberView,
};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(register)).routes(routes!(set_up))
}

pub fn internal_routes() -> Router<Service> {
    Router::new()
        .route(SIGN_IN_PATH, post(sign_in))
        .route(REFRESH_PATH, post(refresh))
        .route(SIGN_OUT_PATH, post(sign_out))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Registration {
    club_id: ClubId,
    name: Name,
    email: Email,
    password: Password,
}

/// Ask to join a club
///
/// The member is `PENDING` until a manager approves, unless the club's join policy is `open`.
#[utoipa::path(post, path = "/auth/register", security(()), responses((status = 201, body = MemberView)))]
async fn register(call: Call, Json(body): Json<Registration>) -> Result<Reply<MemberView>> {
    let club = Directory::open(&call).await?.club(body.club_id).await?;
    ensure(!club.locked, || Refusal::forbidden("club_locked", "the club is locked"))?;
    let state = match club.join_policy {
        JoinPolicy::Approval => MemberState::Pending,
        JoinPolicy::Open => MemberState::Active,
    };
    let new = NewMember::signing_up(body.name, body.email, body.password);
    Ok(enrol(&call, call.new_id(), Some(club.club_id), state, new).await?.reply(Reply::created))
}

#[derive(Deserialize, ToSchema)]
struct FirstOperator {
    /// From the set-up link that the first start printed.
    token: String,
    name: Name,
    email: Email,
    password: Password,
}

/// Create the first operator
#[utoipa::path(post, path = "/auth/setup", security(()), responses((status = 201, body = MemberView)))]
async fn set_up(call: Call, Json(body): Json<FirstOperator>) -> Result<Reply<MemberView>> {
    let new = NewMember::signing_up(body.name, body.email, body.password);
    Ok(setup::redeem(&call, &body.token, new).await?.reply(Reply::created))
}

async fn sign_in(
    State(service): State<Service>,
    Json(body): Json<Credentials>,
) -> Result<Reply<Session>> {
    sessions::sign_in(&service, &body).await.map(Reply::ok)
}

async fn refresh(
    State(service): State<Service>,
    Json(body): Json<RefreshToken>,
) -> Result<Reply<Session>> {
    sessions::refresh(&service, &body.refresh_token).await.map(Reply::ok)
}

async fn sign_out(
    State(service): State<Service>,
    Json(body): Json<RefreshToken>,
) -> Result<StatusCode> {
    sessions::sign_out(&service, &body.refresh_token).await.map(|()| StatusCode::NO_CONTENT)
}
