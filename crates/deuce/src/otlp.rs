//! Sends spans to an OpenTelemetry receiver, as OTLP/HTTP in its JSON encoding.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use deuce_runtime::observe::trace::{self, Span};
use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};
use serde_json::{Value, json};
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

const SPANS_PER_CALL: usize = 1000;
const GATHER_FOR: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(3);

/// Not `Debug`: the headers hold credentials.
#[derive(Args, Clone)]
#[group(id = "otlp")]
pub struct Options {
    /// Export traces to this OTLP/HTTP receiver, such as http://collector:4318
    #[arg(long, env = "DEUCE_OTLP_ENDPOINT", hide_env_values = true, value_parser = traces_url)]
    otlp_endpoint: Option<Url>,
    /// Headers to send to the receiver
    #[arg(
        long,
        env = "DEUCE_OTLP_HEADER",
        hide_env_values = true,
        value_name = "NAME=VALUE",
        value_delimiter = ','
    )]
    otlp_header: Vec<String>,
    /// The share of traces to export, from 0 to 1
    #[arg(long, env = "DEUCE_TRACE_RATIO", default_value = "1", value_parser = ratio)]
    trace_ratio: f64,
}

pub struct Exporter {
    stopping: CancellationToken,
    task: JoinHandle<()>,
}

impl Exporter {
    pub fn start(options: &Options) -> Result<Option<Self>> {
        let Some(url) = options.otlp_endpoint.clone() else { return Ok(None) };
        let client = client(&url, &options.otlp_header)?;
        let (mut waiting, dropped) = trace::export(options.trace_ratio)?;
        let stopping = CancellationToken::new();
        let stop = stopping.clone();
        let task = tokio::spawn(async move {
            let mut failing = false;
            while !(stop.is_cancelled() && waiting.is_empty()) {
                if waiting.len() < SPANS_PER_CALL {
                    stop.run_until_cancelled(sleep(GATHER_FOR)).await;
                }
                let spans = std::iter::from_fn(|| waiting.try_recv().ok()).take(SPANS_PER_CALL);
                let mut spans: Vec<_> = spans.collect();
                if spans.is_empty() {
                    continue;
                }
                let sent = client.post(url.clone()).json(&encode(&mut spans)).send().await;
                let failure = sent.and_then(|answer| answer.error_for_status()).err();
                let was_failing = std::mem::replace(&mut failing, failure.is_some());
                if let Some(error) = failure {
                    dropped.inc_by(spans.len() as u64);
                    if !was_failing {
                        let error = format!("{:#}", anyhow::Error::from(error.without_url()));
                        tracing::warn!(error, "cannot export spans");
                    }
                }
            }
        });
        Ok(Some(Self { stopping, task }))
    }

    pub async fn flush(self) {
        self.stopping.cancel();
        timeout(PATIENCE, self.task).await.ok();
    }
}

fn client(url: &Url, headers: &[String]) -> Result<Client> {
    let header = |text: &String| -> Option<(HeaderName, HeaderValue)> {
        let (name, value) = text.split_once('=')?;
        Some((name.parse().ok()?, value.parse().ok()?))
    };
    let headers: Option<HeaderMap> = headers.iter().map(header).collect();
    let headers = headers.context("--otlp-header expects NAME=VALUE")?;
    let client = Client::builder().default_headers(headers).timeout(PATIENCE);
    // Plain HTTP must also work on a system without root certificates.
    let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
    Ok(client.build()?)
}

/// Each service is a resource of its own, also when they share a process.
fn encode(spans: &mut [Span]) -> Value {
    spans.sort_by_key(|span| span.service);
    let resources = spans.chunk_by(|a, b| a.service == b.service).map(|spans| {
        let resource = [
            ("service.name", spans[0].service.into()),
            ("service.namespace", "deuce".into()),
            ("service.version", env!("CARGO_PKG_VERSION").into()),
        ];
        let spans: Value = spans.iter().map(encode_span).collect();
        json!({
            "resource": {"attributes": encode_attributes(&resource)},
            "scopeSpans": [{"scope": {"name": "deuce"}, "spans": spans}],
        })
    });
    json!({"resourceSpans": resources.collect::<Value>()})
}

fn encode_span(span: &Span) -> Value {
    const UNSET: u8 = 0;
    const ERROR: u8 = 2;
    json!({
        "traceId": format!("{:032x}", span.context.trace_id),
        "spanId": format!("{:016x}", span.context.span_id),
        "parentSpanId": span.parent.map(|id| format!("{id:016x}")).unwrap_or_default(),
        "name": span.name,
        "kind": span.kind as u8,
        "startTimeUnixNano": span.start.as_nanosecond().to_string(),
        "endTimeUnixNano": span.end.as_nanosecond().to_string(),
        "attributes": encode_attributes(&span.attributes),
        "status": {"code": if span.failed { ERROR } else { UNSET }},
    })
}

fn encode_attributes(attributes: &[(&str, Value)]) -> Value {
    let encode = |(key, value): &(&str, Value)| match value {
        Value::Number(number) => json!({"key": key, "value": {"intValue": number.to_string()}}),
        text => json!({"key": key, "value": {"stringValue": text}}),
    };
    attributes.iter().map(encode).collect()
}

fn traces_url(text: &str) -> Result<Url, &'static str> {
    let base = text.trim_end_matches('/').trim_end_matches("/v1/traces");
    let url = format!("{base}/v1/traces").parse::<Url>().ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or("expected a URL such as http://collector:4318")
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio)).ok_or("expected 0 to 1")
}
