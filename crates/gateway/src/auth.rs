//! The member service knows who is who; the gateway signs the token that says so.

use axum::{
    extract::{Request, State},
    http::Extensions,
    middleware::{Next, from_fn},
    response::{IntoResponse, Response},
    routing::get,
};
use deuce_contracts::{
    MemberId,
    session::{Credentials, REFRESH_PATH, RefreshToken, SIGN_IN_PATH, SIGN_OUT_PATH, Session},
};
use deuce_runtime::{
    Error, Result,
    http::{API_ROOT, BODY_LIMIT, Json, read_body},
    ports::Api,
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    Gateway,
    edge::SMALL_BODY,
    rate_limit::{Guess, Throttled},
    tokens::LIFETIME_SECONDS,
};

pub fn routes() -> OpenApiRouter<Gateway> {
    let sessions = OpenApiRouter::new()
        .routes(routes!(login))
        .routes(routes!(refresh))
        .routes(routes!(logout))
        .route_layer(from_fn(async |request, next: Next| {
            Ok::<_, Error>(next.run(with_small_body(request).await?).await)
        }));
    let jwks = |State(gateway): State<Gateway>| async move { axum::Json(gateway.tokens.jwks()) };
    OpenApiRouter::new().nest(API_ROOT, sessions).route("/.well-known/jwks.json", get(jwks))
}

/// Nobody needs to send much without a token, and so nobody without one can crowd out uploads.
pub async fn with_small_body(request: Request) -> Result<Request> {
    let (parts, body) = request.into_parts();
    Ok(Request::from_parts(parts, read_body(body, SMALL_BODY).await?.into()))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SignedIn {
    access_token: String,
    /// Works once, within 30 days, unless the login said otherwise.
    refresh_token: String,
    /// Seconds until the access token expires.
    expires_in: u64,
    member_id: MemberId,
}

/// Sign in
#[utoipa::path(post, path = "/auth/login", security(()), responses((status = 200, body = SignedIn)))]
async fn login(
    State(gateway): State<Gateway>,
    peer: Extensions,
    Json(body): Json<Credentials>,
) -> Result<Response> {
    gateway.limits.admit(None, &peer)?;
    gateway.start_session(gateway.limits.sign_in(&body.login, &peer), SIGN_IN_PATH, &body).await
}

/// Swap a refresh token for new tokens
#[utoipa::path(post, path = "/auth/refresh", security(()), responses((status = 200, body = SignedIn)))]
async fn refresh(
    State(gateway): State<Gateway>,
    peer: Extensions,
    Json(body): Json<RefreshToken>,
) -> Result<Response> {
    gateway.limits.admit(None, &peer)?;
    gateway.start_session(gateway.limits.secret(&peer), REFRESH_PATH, &body).await
}

/// Sign out, which revokes the refresh token
#[utoipa::path(post, path = "/auth/logout", security(()), responses((status = 204)))]
async fn logout(
    State(gateway): State<Gateway>,
    peer: Extensions,
    Json(body): Json<RefreshToken>,
) -> Result<Response> {
    gateway.limits.admit(None, &peer)?;
    gateway.ask_member_service(SIGN_OUT_PATH, &body).await
}

impl Gateway {
    async fn ask_member_service(&self, path: &str, body: &impl Serialize) -> Result<Response> {
        let request =
            Request::post(path).body(serde_json::to_vec(body)?.into()).map_err(Error::internal)?;
        Ok(self.upstreams.call_internal("member", request).await)
    }

    async fn start_session(
        &self,
        guess: Result<Guess<'_>, Throttled>,
        path: &str,
        secret: &impl Serialize,
    ) -> Result<Response> {
        let answer = match guess {
            Ok(guess) => guess.settled_by(self.ask_member_service(path, secret).await?),
            Err(throttled) => throttled.into_response(),
        };
        if !answer.status().is_success() {
            return Ok(answer);
        }
        let Session { member_id, refresh_token } =
            serde_json::from_slice(&read_body(answer.into_body(), BODY_LIMIT).await?)?;
        let access_token = self.tokens.issue(member_id)?;
        let signed_in =
            SignedIn { access_token, refresh_token, expires_in: LIFETIME_SECONDS, member_id };
        Ok(axum::Json(signed_in).into_response())
    }
}
