//! The HTTP conventions that every service shares.

mod call;
mod dead_letters;
mod extract;
mod idempotency;
mod openapi;
mod page;
mod problem;
mod reply;
mod traced;

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    middleware::{Next, from_fn_with_state},
    response::Response,
    routing::get,
};
pub use call::{Call, preferred_wait};
pub use dead_letters::dead_letters_path;
pub use extract::{Json, Path, Query, nullable, parse_json, read_body};
pub use openapi::with_conventions;
pub use page::{List, Page};
pub use problem::{Problem, method_not_allowed, no_such_route};
pub use reply::Reply;
use uuid::Uuid;

use crate::{Result, Service, observe};

pub const API_ROOT: &str = "/api/v1";
pub const BODY_LIMIT: usize = 1 << 20;

/// The member whose token the gateway has verified. A request without one is anonymous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Principal(pub Uuid);

/// Where the gateway asks a service for its [`Health`](crate::Health).
pub fn health_path(service: &str) -> String {
    format!("/internal/{service}/health")
}

pub(crate) fn serve(service: &Service, routes: Router<Service>, body_limit: usize) -> Router {
    let health = |State(service): State<Service>| async move { axum::Json(service.health().await) };
    routes
        .merge(dead_letters::routes(service.name()))
        .method_not_allowed_fallback(method_not_allowed)
        .layer(from_fn_with_state((service.clone(), body_limit), admit))
        .route(&health_path(service.name()), get(health))
        .merge(observe::routes(service.name()))
        .with_state(service.clone())
}

async fn admit(
    State((service, body_limit)): State<(Service, usize)>,
    mut request: Request,
    next: Next,
) -> Response {
    DefaultBodyLimit::max(body_limit).apply(&mut request);
    traced::run(&service, request, |request| answer(&service, body_limit, request, next)).await
}

async fn answer(
    service: &Service,
    body_limit: usize,
    request: Request,
    next: Next,
) -> Result<Response> {
    service.started_soon().await?;
    if request.method().is_safe() {
        service.settle().await;
        return Ok(next.run(request).await);
    }
    idempotency::run(service, request, body_limit, next).await
}
