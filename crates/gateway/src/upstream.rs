//! One service as the gateway sees it: in this process or in others, and behind a breaker.

use std::{
    error::Error as _,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Request,
    http::{StatusCode, Uri, header::CONNECTION, request::Parts},
    response::{IntoResponse, Response},
};
use deuce_runtime::{
    Blueprint, Error, Result,
    http::{Principal, Problem, preferred_wait, read_body},
    observe::trace,
};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use tokio::sync::Semaphore;
use tower::ServiceExt;

use crate::{BreakerState, GatewaySecret, breaker::Breaker, guard::vouch, route_table::Operation};

const PATIENCE: Duration = Duration::from_secs(10);
/// Further patience for each MiB of a request's body.
const PATIENCE_PER_MIB: Duration = Duration::from_secs(10);
const CALLS_IN_FLIGHT: usize = 4096;
/// Only these reach another process: no token, no cookie, and nothing that poses as the gateway.
const PASSED_HEADERS: [&str; 7] = [
    "accept",
    "content-type",
    "idempotency-key",
    "if-match",
    "if-none-match",
    "prefer",
    "traceparent",
];

pub enum Location {
    Local(Router),
    /// Replicas are taken in turn, and one that refuses the connection is passed over.
    Remote {
        replicas: Vec<Uri>,
        secret: GatewaySecret,
    },
}

pub struct Upstream {
    pub name: &'static str,
    pub(crate) operations: Vec<Operation>,
    body_limit: usize,
    location: Location,
    breaker: Breaker,
    places: Arc<Semaphore>,
    client: Client<HttpConnector, Body>,
    turn: AtomicUsize,
}

impl Upstream {
    /// Reaches nothing until it is told where the service is [`at`](Self::at).
    pub fn describing(blueprint: &Blueprint) -> Self {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        connector.set_connect_timeout(Some(Duration::from_secs(2)));
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(20))
            .build(connector);
        Self {
            name: blueprint.name(),
            operations: Operation::all_in(&blueprint.openapi()),
            body_limit: blueprint.largest_body(),
            location: Location::Local(Router::new()),
            breaker: Breaker::new(blueprint.name()),
            places: Arc::new(Semaphore::new(CALLS_IN_FLIGHT)),
            client,
            turn: AtomicUsize::new(0),
        }
    }

    pub fn at(self, location: Location) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.location, Location::Local(_))
    }

    pub fn breaker_state(&self) -> BreakerState {
        self.breaker.state()
    }

    pub(crate) async fn call(
        self: &Arc<Self>,
        principal: Option<Principal>,
        request: Request,
    ) -> Response {
        // Read here, so that a slow client is never taken for a slow service.
        let (mut parts, body) = request.into_parts();
        trace::propagate(&mut parts.headers);
        let body = match read_body(body, self.body_limit).await {
            Ok(body) => body,
            Err(refusal) => return Problem::from(refusal).into_response(),
        };
        let Ok(place) = self.places.clone().try_acquire_owned() else {
            let detail = format!("the {} service has {CALLS_IN_FLIGHT} calls in hand", self.name);
            return Problem::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", detail)
                .into_response();
        };
        if !self.breaker.permits_a_call() {
            let detail =
                format!("the {} service is unavailable: its circuit breaker is open", self.name);
            return Problem::new(StatusCode::SERVICE_UNAVAILABLE, "circuit_open", detail)
                .into_response();
        }
        // As a task, the call is finished and counted even if the client leaves.
        let upstream = self.clone();
        let calling = tokio::spawn(async move {
            let response = upstream.send(principal, parts, body).await.into_response();
            drop(place);
            upstream.breaker.record(!response.status().is_server_error());
            response
        });
        calling.await.map_err(Error::internal).into_response()
    }

    /// Goes round the breaker.
    pub(crate) async fn send(
        &self,
        principal: Option<Principal>,
        mut parts: Parts,
        body: Bytes,
    ) -> Result<Response> {
        match &self.location {
            Location::Local(router) => {
                parts.extensions.clear();
                principal.map(|principal| parts.extensions.insert(principal));
                Ok(router
                    .clone()
                    .oneshot(Request::from_parts(parts, Body::from(body)))
                    .await
                    .into_response())
            }
            Location::Remote { replicas, secret } => {
                let patience = PATIENCE
                    + preferred_wait(&parts.headers)
                    + PATIENCE_PER_MIB * (body.len() >> 10) as u32 / 1024;
                let sending = self.send_to_a_replica(replicas, secret, principal, &parts, &body);
                tokio::time::timeout(patience, sending)
                    .await
                    .map_err(|_| Error::unavailable(self.name, "no answer in time"))?
            }
        }
    }

    async fn send_to_a_replica(
        &self,
        replicas: &[Uri],
        secret: &GatewaySecret,
        principal: Option<Principal>,
        parts: &Parts,
        body: &Bytes,
    ) -> Result<Response> {
        let first = self.turn.fetch_add(1, Relaxed) % replicas.len().max(1);
        let mut cause = "no address is configured".to_owned();
        for replica in replicas[first..].iter().chain(&replicas[..first]) {
            let mut target = replica.clone().into_parts();
            target.path_and_query = parts.uri.path_and_query().cloned();
            let mut request = Request::new(Body::from(body.clone()));
            *request.method_mut() = parts.method.clone();
            *request.uri_mut() = Uri::from_parts(target).map_err(Error::internal)?;
            for (name, value) in
                parts.headers.iter().filter(|(name, _)| PASSED_HEADERS.contains(&name.as_str()))
            {
                request.headers_mut().append(name, value.clone());
            }
            vouch(request.headers_mut(), secret, principal);

            match self.client.request(request).await {
                Ok(mut response) => {
                    response.headers_mut().remove(CONNECTION);
                    return Ok(response.map(Body::new));
                }
                Err(error) => {
                    cause = error.source().unwrap_or(&error).to_string();
                    // A write that was sent may have been carried out.
                    let may_repeat =
                        parts.method.is_safe() || parts.headers.contains_key("idempotency-key");
                    if !error.is_connect() && !may_repeat {
                        break;
                    }
                }
            }
        }
        Err(Error::unavailable(self.name, cause))
    }
}
