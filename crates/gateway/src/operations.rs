//! What an operator looks at: the services, their latest events, and one saga.

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use axum::{extract::State, routing::get};
use deuce_kernel::{Envelope, Refusal, ensure};
use deuce_runtime::{
    Check, Error, Result,
    http::{API_ROOT, List, Page, Path, Query, Reply},
    observe::{Hop, ServiceReport, timeline},
};
use futures::future::join_all;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{BreakerState, Gateway, Upstream, live, metrics, viewer::Operator};

pub fn routes() -> OpenApiRouter<Gateway> {
    let api = OpenApiRouter::new()
        .routes(routes!(live::follow_events))
        .routes(routes!(recent_events))
        .routes(routes!(list_services))
        .routes(routes!(get_saga));
    let scrape = |_: Operator, State(gateway): State<Gateway>| metrics::scrape(gateway.upstreams);
    OpenApiRouter::new().nest(API_ROOT, api).route(metrics::PATH, get(scrape))
}

#[derive(Serialize, ToSchema)]
struct ServiceView {
    name: &'static str,
    /// `CLOSED`, `OPEN` or `HALF_OPEN`, in the gateway that answers.
    #[schema(value_type = String)]
    breaker: BreakerState,
    #[serde(flatten)]
    report: ServiceReport,
}

/// Each service with its health, breaker, lag and dead letters, for operators
#[utoipa::path(get, path = "/services", responses((status = 200, body = List<ServiceView>)))]
async fn list_services(_: Operator, State(gateway): State<Gateway>) -> Reply<List<ServiceView>> {
    let views = gateway.upstreams.all().iter().map(|upstream| view(upstream));
    Reply::ok(List { items: join_all(views.collect::<Vec<_>>()).await, next_cursor: None })
}

async fn view(upstream: &Upstream) -> ServiceView {
    let report = upstream.report().await.unwrap_or_else(|| ServiceReport {
        health: [Check::new(upstream.name, false)].into_iter().collect(),
        relay_lag_seconds: None,
        stream_entries: None,
        consumers: vec![],
        dead_letters: None,
    });
    ServiceView { name: upstream.name, breaker: upstream.breaker_state(), report }
}

#[derive(Serialize, ToSchema)]
struct RecentEvents {
    #[serde(flatten)]
    #[schema(value_type = Object)]
    list: List<Arc<Envelope>>,
    /// The services that did not answer, whose events are missing.
    unavailable: Vec<&'static str>,
}

/// The latest events of all services as CloudEvents in `items`, the newest first, for operators
#[utoipa::path(get, path = "/events/recent",
    params(("limit" = Option<usize>, Query, minimum = 1, maximum = 500, description = "100 unless given")),
    responses((status = 200, body = RecentEvents)))]
async fn recent_events(
    _: Operator,
    State(gateway): State<Gateway>,
    Query(page): Query<Page>,
) -> Result<Reply<RecentEvents>> {
    let limit = page.limit()?;
    let (mut items, unavailable) = gather(&gateway, &format!("recent/{limit}")).await;
    let mut seen = HashSet::new();
    items.retain(|event| seen.insert(event.id));
    items.sort_by_key(|event| Reverse((event.time, event.id)));
    items.truncate(limit);
    Ok(Reply::ok(RecentEvents { list: List { items, next_cursor: None }, unavailable }))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SagaView {
    saga_id: Uuid,
    trace_id: String,
    /// The earliest first, and up to 1,000 of each service.
    items: Vec<Hop>,
    /// The services that did not answer, whose events are missing.
    unavailable: Vec<&'static str>,
}

/// One saga's events across the services, with the time of each hop, for operators
///
/// A saga's id is the `Deuce-Saga-Id` header of the write that started it, and the
/// `correlationid` of its events.
#[utoipa::path(get, path = "/sagas/{id}", responses((status = 200, body = SagaView)))]
async fn get_saga(
    _: Operator,
    State(gateway): State<Gateway>,
    Path(saga_id): Path<Uuid>,
) -> Result<Reply<SagaView>> {
    let (events, unavailable) = gather(&gateway, &format!("sagas/{saga_id}")).await;
    if let ([], [service, ..]) = (&events[..], &unavailable[..]) {
        return Err(Error::unavailable(service, "it may have the saga's events"));
    }
    ensure(!events.is_empty(), || {
        Refusal::not_found("unknown_saga", format!("no event belongs to the saga {saga_id}"))
    })?;
    let trace_id = format!("{:032x}", events[0].traceparent.trace_id);
    Ok(Reply::ok(SagaView { saga_id, trace_id, items: timeline(events), unavailable }))
}

/// The events that the services answer with, and the names of those that do not.
async fn gather(gateway: &Gateway, what: &str) -> (Vec<Arc<Envelope>>, Vec<&'static str>) {
    let upstreams = gateway.upstreams.all();
    let asking: Vec<_> = upstreams.iter().map(|each| each.inquire::<Vec<_>>(what)).collect();
    let (mut events, mut unavailable) = (vec![], vec![]);
    for (upstream, answer) in upstreams.iter().zip(join_all(asking).await) {
        match answer {
            Ok(more) => events.extend(more),
            Err(_) => unavailable.push(upstream.name),
        }
    }
    (events, unavailable)
}
