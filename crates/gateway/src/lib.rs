//! The one door to the services: it verifies tokens, limits rates and routes calls, each through
//! its service's circuit breaker. It holds no domain data.

mod auth;
mod breaker;
mod dead_letters;
mod docs;
mod edge;
mod export;
mod guard;
mod health;
mod inquiries;
pub mod keys;
mod live;
mod measure;
mod metrics;
mod operations;
mod rate_limit;
mod route_table;
mod tokens;
mod upstream;
mod upstreams;
mod viewer;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    handler::Handler,
    response::{IntoResponse, Response},
};
pub use breaker::BreakerState;
use deuce_runtime::{Blueprint, Result, http::method_not_allowed};
pub use edge::{Edge, EdgeLimits, TrustedProxies, address_or_network};
pub use guard::behind_gateway;
pub use health::probes;
pub use keys::{GatewaySecret, SigningKeys, create_keys};
pub use measure::measured;
pub use metrics::open_metrics;
pub use rate_limit::RateLimits;
use tokens::Tokens;
pub use upstream::{Location, Upstream};
pub use upstreams::Upstreams;
use utoipa_axum::router::OpenApiRouter;

#[derive(Clone)]
pub struct Gateway {
    upstreams: Arc<Upstreams>,
    tokens: Arc<Tokens>,
    limits: Arc<RateLimits>,
    hub: Arc<live::Hub>,
}

impl Gateway {
    pub fn new(upstreams: Arc<Upstreams>, keys: SigningKeys, limits: RateLimits) -> Self {
        let (tokens, limits) = (Arc::new(Tokens::new(keys)), Arc::new(limits));
        Self { upstreams, tokens, limits, hub: Arc::default() }
    }

    /// `services` is called once someone asks for the OpenAPI document.
    pub fn router(&self, services: fn() -> Vec<Blueprint>) -> Router {
        let own = Router::from(own_routes()).merge(health::routes()).merge(docs::routes(services));
        own.method_not_allowed_fallback(method_not_allowed)
            .fallback_service(pass_on.with_state(Arc::new(self.clone())))
            .with_state(self.clone())
    }
}

fn own_routes() -> OpenApiRouter<Gateway> {
    auth::routes().merge(dead_letters::routes()).merge(operations::routes()).merge(export::routes())
}

/// Its state is one pointer, because axum clones it several times for each call.
async fn pass_on(State(gateway): State<Arc<Gateway>>, request: Request) -> Result<Response> {
    let route = match gateway.upstreams.route(request.method(), request.uri().path()) {
        Ok(route) => route,
        Err(unknown) => return Ok(unknown.into_response()),
    };
    let is_public = route.operation.is_public;
    let principal = if is_public { None } else { Some(gateway.tokens.bearer(request.headers())?) };
    gateway.limits.admit(principal, request.extensions())?;
    let request = if is_public { auth::with_small_body(request).await? } else { request };
    Ok(match gateway.limits.attempt(principal, &request) {
        Ok(guess) => guess.settled_by(route.upstream.call(principal, request).await),
        Err(throttled) => throttled.into_response(),
    })
}
