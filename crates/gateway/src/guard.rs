//! How a service in its own process knows that a call came through the gateway.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Error, Result,
    http::{Principal, no_such_route},
};

use crate::GatewaySecret;

const SECRET_HEADER: &str = "deuce-gateway-secret";
const MEMBER_HEADER: &str = "deuce-member";

pub fn vouch(headers: &mut HeaderMap, secret: &GatewaySecret, principal: Option<Principal>) {
    headers.insert(SECRET_HEADER, secret.0.clone());
    if let Some(Principal(member)) = principal {
        headers.insert(
            MEMBER_HEADER,
            HeaderValue::try_from(member.to_string()).expect("an id is ASCII"),
        );
    }
}

pub fn behind_gateway(services: Router, secret: GatewaySecret) -> Router {
    services.fallback(no_such_route).layer(from_fn_with_state(secret, check))
}

async fn check(
    State(secret): State<GatewaySecret>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let shown = request.headers().get(SECRET_HEADER).map(HeaderValue::as_bytes).unwrap_or_default();
    ensure(verify_slices_are_equal(shown, secret.0.as_bytes()).is_ok(), || {
        Refusal::unauthenticated("not_through_gateway", "this service answers only the gateway")
    })?;
    let member = request
        .headers()
        .get(MEMBER_HEADER)
        .and_then(|id| uuid::Uuid::try_parse_ascii(id.as_bytes()).ok());
    member.map(|member| request.extensions_mut().insert(Principal(member)));
    // As a task, a handler with several steps runs to its end even if the connection drops.
    tokio::spawn(next.run(request)).await.map_err(Error::internal)
}
