use async_trait::async_trait;
use axum::{extract::Request, response::Response};

use crate::http::Principal;

/// The other services over HTTP, wherever they run and through their circuit breakers. This is
/// for orchestration and for personal data, which events cannot carry; never for a decision.
#[async_trait]
pub trait Api: Send + Sync {
    /// Calls the public API with that member's rights and no more.
    async fn call(&self, principal: Option<Principal>, request: Request) -> Response;

    /// Calls one of a service's [`internal_routes`](crate::Blueprint::internal_routes).
    async fn call_internal(&self, service: &str, request: Request) -> Response;
}
