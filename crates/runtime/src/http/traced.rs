//! Makes each request the start of a saga, inside its caller's trace.

use axum::{
    extract::{MatchedPath, Request},
    http::HeaderValue,
    response::{IntoResponse, Response},
};
use deuce_kernel::{Cause, TraceParent};
use uuid::Uuid;

use crate::{
    Result, Service,
    observe::trace::{self, Answering},
};

pub async fn run<F: Future<Output = Result<Response>>>(
    service: &Service,
    mut request: Request,
    answer: impl FnOnce(Request) -> F,
) -> Response {
    let saga = Uuid::now_v7();
    let span = Answering::new(&request, Some(TraceParent::span_id_of(saga)));
    let route = request.extensions().get::<MatchedPath>().cloned();
    let is_write = !request.method().is_safe();
    let cause = Cause { correlation_id: saga, causation_id: saga, traceparent: span.context };
    request.extensions_mut().insert(cause);

    // An error is logged as it becomes a response, so that too is within the trace.
    let answering = async { answer(request).await.into_response() };
    let mut response = trace::within(span.context, answering).await;
    span.end(service.name(), route.as_ref().map_or("", MatchedPath::as_str), response.status());

    // A repeat starts no saga.
    let is_repeat = response.headers().contains_key("idempotent-replayed");
    if is_write && !is_repeat && response.status().is_success() {
        let id = HeaderValue::try_from(saga.to_string()).expect("an id is ASCII");
        response.headers_mut().insert("deuce-saga-id", id);
    }
    response
}
