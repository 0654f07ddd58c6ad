//! Times and traces each request at the door, by the template of its route.

use std::{
    sync::{Arc, LazyLock},
    time::Instant,
};

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use deuce_runtime::observe::{
    SECONDS_BUCKETS,
    trace::{self, Answering},
};
use prometheus::{HistogramVec, register_histogram_vec};

use crate::Upstreams;

const GATEWAY: &str = "gateway";

static REQUESTS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let help = "From a request's arrival at the gateway to the head of its answer.";
    let (labels, buckets) = (["service", "method", "route", "status"], SECONDS_BUCKETS.into());
    register_histogram_vec!("deuce_http_request_duration_seconds", help, &labels, buckets)
        .expect("a metric is registered once")
});

pub fn measured(gateway: Router, upstreams: Arc<Upstreams>) -> Router {
    gateway.layer(from_fn_with_state(upstreams, measure))
}

async fn measure(
    State(upstreams): State<Arc<Upstreams>>,
    request: Request,
    next: Next,
) -> Response {
    let (start, span) = (Instant::now(), Answering::new(&request, None));
    let own = request.extensions().get::<MatchedPath>().cloned();
    let (service, route) = match &own {
        Some(path) => (GATEWAY, path.as_str()),
        None => upstreams
            .route(request.method(), request.uri().path())
            .map_or((GATEWAY, "unknown"), |route| (route.upstream.name, &route.operation.template)),
    };
    let answering = async {
        let response = next.run(request).await;
        let (method, status, seconds) =
            (span.method(), response.status(), start.elapsed().as_secs_f64());
        REQUESTS.with_label_values(&[service, method, route, status.as_str()]).observe(seconds);
        span.end(GATEWAY, route, status);
        tracing::debug!(method, route, status = status.as_u16(), seconds, "answered");
        response
    };
    trace::within(span.context, answering).await
}
