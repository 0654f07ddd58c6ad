//! How far behind a service is. It is worked out when somebody asks, so it costs nothing otherwise.

use std::time::Duration;

use axum::{Json, extract::State};
use futures::{future::join_all, join};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use utoipa::ToSchema;

use crate::{DeadLetter, Health, Result, Service, ports::Group};

const PATIENCE: Duration = Duration::from_secs(2);
const MOST_DEAD_LETTERS: usize = 1000;

/// A figure is null while the database that holds it does not answer.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceReport {
    #[serde(flatten)]
    pub health: Health,
    /// How long ago the relay last had nothing left to publish.
    pub relay_lag_seconds: Option<f64>,
    /// The length of its Redis stream; 0 on the embedded backend.
    pub stream_entries: Option<u64>,
    pub consumers: Vec<ConsumerLag>,
    /// Counted up to 1,000.
    pub dead_letters: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConsumerLag {
    pub group: String,
    /// The service whose stream it reads.
    pub source: String,
    /// How long the oldest event that it has not acknowledged has waited.
    pub lag_seconds: Option<f64>,
}

pub(super) async fn report(State(service): State<Service>) -> Json<ServiceReport> {
    let consumers = service.projectors().iter().chain(service.reactors());
    let lags: Vec<_> = consumers.map(|consumer| lag(&service, &consumer.group)).collect();
    let (health, relay, consumers, dead_letters) = join!(
        service.health(),
        if_known(service.ports().bus.relay_state()),
        join_all(lags),
        if_known(service.records().list(DeadLetter::PREFIX, "", MOST_DEAD_LETTERS)),
    );
    Json(ServiceReport {
        health,
        relay_lag_seconds: relay.and_then(|relay| relay.lag).map(|lag| lag.as_secs_f64()),
        stream_entries: relay.map(|relay| relay.entries),
        consumers,
        dead_letters: dead_letters.map(|letters| letters.len() as u64),
    })
}

async fn lag(service: &Service, group: &Group) -> ConsumerLag {
    let lag = if_known(service.ports().bus.lag(group)).await;
    ConsumerLag {
        group: group.name.clone(),
        source: group.source.to_owned(),
        lag_seconds: lag.map(|lag| lag.as_secs_f64()),
    }
}

async fn if_known<T>(asking: impl Future<Output = Result<T>>) -> Option<T> {
    timeout(PATIENCE, asking).await.ok()?.ok()
}
