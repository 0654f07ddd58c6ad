use std::{collections::BTreeMap, time::Duration};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::get,
};
use deuce_runtime::{
    Check, Error, Health, Result, Service, Status,
    http::{BODY_LIMIT, health_path, read_body},
};
use futures::future::join_all;
use serde::Serialize;

use crate::{BreakerState, Gateway, Upstream};

const PATIENCE: Duration = Duration::from_secs(3);

/// Every process has these. They speak only for the services in it, so that a gateway stays in
/// rotation to give its fallbacks.
pub fn probes(services: Vec<Service>) -> Router {
    let ready = move || async move {
        let healths = join_all(services.iter().map(Service::health)).await;
        let health: Health = healths.into_iter().flat_map(|health| health.checks).collect();
        respond(health.status, health)
    };
    let live = || async { Json(Health::from_iter([])) };
    Router::new().route("/q/health/live", get(live)).route("/q/health/ready", get(ready))
}

pub fn routes() -> Router<Gateway> {
    Router::new().route("/q/health", get(whole_deployment))
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    health: Health,
    breakers: BTreeMap<&'static str, BreakerState>,
}

async fn whole_deployment(State(gateway): State<Gateway>) -> Response {
    let upstreams = gateway.upstreams.all();
    let checks = upstreams.iter().map(|upstream| async {
        let answer =
            tokio::time::timeout(PATIENCE, health_of(upstream)).await.ok().and_then(Result::ok);
        answer.map_or_else(|| vec![Check::new(upstream.name, false)], |health| health.checks)
    });
    let health: Health = join_all(checks).await.into_iter().flatten().collect();
    let breakers =
        upstreams.iter().map(|upstream| (upstream.name, upstream.breaker_state())).collect();
    respond(health.status, Report { health, breakers })
}

async fn health_of(upstream: &Upstream) -> Result<Health> {
    let (request, ()) =
        Request::get(health_path(upstream.name)).body(()).map_err(Error::internal)?.into_parts();
    let answer = upstream.send(None, request, Default::default()).await?;
    Ok(serde_json::from_slice(&read_body(answer.into_body(), BODY_LIMIT).await?)?)
}

fn respond(status: Status, report: impl Serialize) -> Response {
    let code = if status == Status::Up { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (code, Json(report)).into_response()
}
