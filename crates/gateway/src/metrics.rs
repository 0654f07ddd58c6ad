//! `/q/metrics`: what this process has counted, and the state of the services that run in it.

use std::{collections::BTreeMap, sync::Arc};

use axum::{Router, http::header::CONTENT_TYPE, response::IntoResponse, routing::get};
use deuce_runtime::{Error, Result, Status, observe::ServiceReport};
use futures::future::join_all;
use prometheus::{GaugeVec, Opts, Registry, TEXT_FORMAT, TextEncoder};

use crate::{BreakerState, Upstream, Upstreams};

pub const PATH: &str = "/q/metrics";

const BREAKER: Gauge = ("deuce_breaker_state", "0 closed, 1 half open, 2 open.");
const UP: Gauge = ("deuce_check_up", "Whether a check of a service's readiness passes.");
const RELAY_LAG: Gauge =
    ("deuce_relay_lag_seconds", "How long ago the relay last had nothing left to publish.");
const ENTRIES: Gauge = ("deuce_stream_entries", "The length of the service's Redis stream.");
const CONSUMER_LAG: Gauge =
    ("deuce_consumer_lag_seconds", "How long the oldest unacknowledged event has waited.");
const DEAD_LETTERS: Gauge = ("deuce_dead_letters", "Events set aside, counted up to 1,000.");

/// A name, and what it means.
type Gauge = (&'static str, &'static str);

/// Asks for no token, so it is for an address that only the monitoring system reaches.
pub fn open_metrics(upstreams: Arc<Upstreams>) -> Router {
    let scrape = get(move || scrape(upstreams.clone()));
    // The second is where Prometheus looks unless it is told otherwise.
    Router::new().route(PATH, scrape.clone()).route("/metrics", scrape)
}

pub async fn scrape(upstreams: Arc<Upstreams>) -> Result<impl IntoResponse> {
    let local: Vec<_> = upstreams.all().iter().filter(|upstream| upstream.is_local()).collect();
    let reports = join_all(local.iter().map(|each| each.report()).collect::<Vec<_>>()).await;
    let reports = local.iter().zip(reports).filter_map(|(each, report)| Some((each.name, report?)));
    let text = render(upstreams.all(), reports).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text))
}

fn render(
    upstreams: &[Arc<Upstream>],
    reports: impl Iterator<Item = (&'static str, ServiceReport)>,
) -> prometheus::Result<String> {
    let mut now = Readings::default();
    for upstream in upstreams {
        let state = match upstream.breaker_state() {
            BreakerState::Closed => 0.0,
            BreakerState::HalfOpen => 1.0,
            BreakerState::Open => 2.0,
        };
        now.set(BREAKER, &[("service", upstream.name)], Some(state))?;
    }
    for (name, report) in reports {
        let service = ("service", name);
        now.set(RELAY_LAG, &[service], report.relay_lag_seconds)?;
        now.set(ENTRIES, &[service], report.stream_entries.map(|count| count as f64))?;
        now.set(DEAD_LETTERS, &[service], report.dead_letters.map(|count| count as f64))?;
        for check in &report.health.checks {
            let up = f64::from(check.status == Status::Up);
            now.set(UP, &[service, ("check", &check.name)], Some(up))?;
        }
        for consumer in &report.consumers {
            let labels = [service, ("group", &consumer.group), ("source", &consumer.source)];
            now.set(CONSUMER_LAG, &labels, consumer.lag_seconds)?;
        }
    }
    TextEncoder::new().encode_to_string(&[prometheus::gather(), now.registry.gather()].concat())
}

/// Gauges that last for one scrape, so that a value which is unknown is absent and never stale.
#[derive(Default)]
struct Readings {
    registry: Registry,
    gauges: BTreeMap<&'static str, GaugeVec>,
}

impl Readings {
    fn set(
        &mut self,
        (name, help): Gauge,
        labels: &[(&str, &str)],
        value: Option<f64>,
    ) -> prometheus::Result<()> {
        let Some(value) = value else { return Ok(()) };
        let (label_names, label_values): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
        if !self.gauges.contains_key(name) {
            let gauge = GaugeVec::new(Opts::new(name, help), &label_names)?;
            self.registry.register(Box::new(gauge.clone()))?;
            self.gauges.insert(name, gauge);
        }
        self.gauges[name].get_metric_with_label_values(&label_values).map(|it| it.set(value))
    }
}
