//! Traces. Their ids always travel with requests and events, but a span is only built for export.

use std::sync::OnceLock;

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderValue, Method, StatusCode},
};
use deuce_kernel::TraceParent;
use jiff::Timestamp;
use prometheus::{IntCounter, register_int_counter};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Error, Result};

const HEADER: &str = "traceparent";
const WAITING_SPANS: usize = 16_384;

static EXPORT: OnceLock<Export> = OnceLock::new();

tokio::task_local! {
    static CURRENT: TraceParent;
}

struct Export {
    spans: mpsc::Sender<Span>,
    ratio: f64,
    dropped: IntCounter,
}

pub struct Span {
    pub service: &'static str,
    pub name: String,
    pub kind: SpanKind,
    pub context: TraceParent,
    pub parent: Option<u64>,
    pub start: Timestamp,
    pub end: Timestamp,
    pub failed: bool,
    /// Text or integers, and never anything that a caller typed.
    pub attributes: Vec<(&'static str, Value)>,
}

/// Numbered as in OTLP.
#[derive(Clone, Copy)]
pub enum SpanKind {
    Server = 2,
    Producer = 4,
}

/// Has this process record spans, and sample `ratio` of the traces that start in it. Returns the
/// spans, and the count of those that were lost.
pub fn export(ratio: f64) -> Result<(mpsc::Receiver<Span>, IntCounter)> {
    let dropped = register_int_counter!("deuce_spans_dropped_total", "Spans never exported.");
    let dropped = dropped.map_err(|_| Error::internal("spans are already being exported"))?;
    let (spans, receiver) = mpsc::channel(WAITING_SPANS);
    EXPORT.get_or_init(|| Export { spans, ratio, dropped: dropped.clone() });
    Ok((receiver, dropped))
}

/// A slow receiver costs spans, and never time.
pub(super) fn record(context: TraceParent, span: impl FnOnce() -> Span) {
    if let Some(export) = EXPORT.get().filter(|_| context.sampled) {
        match export.spans.try_reserve() {
            Ok(place) => place.send(span()),
            Err(_) => export.dropped.inc(),
        }
    }
}

pub(crate) fn start(trace_id: u128, span_id: u64) -> TraceParent {
    let sampled = EXPORT.get().is_none_or(|export| rand::random::<f64>() < export.ratio);
    TraceParent { trace_id, span_id, sampled }
}

/// The span of the request or the event that this task is handling.
pub fn current() -> Option<TraceParent> {
    CURRENT.try_with(|context| *context).ok()
}

pub fn within<F: Future>(context: TraceParent, work: F) -> impl Future<Output = F::Output> {
    CURRENT.scope(context, work)
}

/// Makes a call to a service part of the [`current`] trace.
pub fn propagate(headers: &mut HeaderMap) {
    if let Some(context) = current() {
        headers.insert(HEADER, HeaderValue::try_from(context.to_string()).expect("hex is ASCII"));
    }
}

/// The span of a request that is being answered.
pub struct Answering {
    pub context: TraceParent,
    parent: Option<u64>,
    method: Method,
    start: Timestamp,
}

impl Answering {
    /// Continues the caller's trace, if it names one.
    pub fn new(request: &Request, span_id: Option<u64>) -> Self {
        let span_id = span_id.unwrap_or_else(rand::random);
        let given = request.headers().get(HEADER).and_then(|text| text.to_str().ok()?.parse().ok());
        let given = given.filter(|given: &TraceParent| given.trace_id != 0 && given.span_id != 0);
        Self {
            context: given.map_or_else(
                || start(rand::random(), span_id),
                |given| TraceParent { span_id, ..given },
            ),
            parent: given.map(|given| given.span_id),
            method: request.method().clone(),
            start: Timestamp::now(),
        }
    }

    /// A caller can make up a method, so only the usual ones are named.
    pub fn method(&self) -> &'static str {
        let usual = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
        usual.into_iter().find(|name| self.method == *name).unwrap_or("_OTHER")
    }

    /// `route` is a template: a path or a query can hold a secret.
    pub fn end(&self, service: &'static str, route: &str, status: StatusCode) {
        record(self.context, || Span {
            service,
            name: format!("{} {route}", self.method()),
            kind: SpanKind::Server,
            context: self.context,
            parent: self.parent,
            start: self.start,
            end: Timestamp::now(),
            failed: status.is_server_error(),
            attributes: vec![
                ("http.request.method", self.method().into()),
                ("http.route", route.into()),
                ("http.response.status_code", status.as_u16().into()),
            ],
        });
    }
}
