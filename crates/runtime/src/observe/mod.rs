//! What a service shows of itself: live events, its backlog, sagas, metrics and traces.

mod audience;
mod instruments;
mod live;
mod report;
mod saga;
pub mod trace;

use std::sync::Arc;

pub use audience::{Audience, Circle, Notice};
use axum::{Router, routing::get};
use deuce_kernel::{Envelope, EventType, Topic};
pub use instruments::SECONDS_BUCKETS;
pub use live::{EVENT_STREAM, HEARTBEAT};
pub use report::{ConsumerLag, ServiceReport};
pub use saga::{Hop, MOST_SAGA_EVENTS, search_saga, timeline};

use crate::Service;

/// Where the gateway asks a service for `live`, `report`, `recent/{limit}` or `sagas/{id}`.
pub fn path(service: &str, rest: &str) -> String {
    format!("/internal/{service}/observe/{rest}")
}

/// They answer during an outage too, and wait for no consumer.
pub(crate) fn routes(service: &str) -> Router<Service> {
    Router::new()
        .route(&path(service, "live"), get(live::notices))
        .route(&path(service, "recent/{limit}"), get(live::recent))
        .route(&path(service, "report"), get(report::report))
        .route(&path(service, "sagas/{id}"), get(saga::events))
}

/// What a blueprint says about how its events are observed.
#[derive(Default)]
pub(crate) struct Declared {
    pub audiences: audience::Audiences,
    /// The name of a saga, and of an event that ends it.
    pub saga_ends: Vec<(&'static str, &'static str)>,
}

pub(crate) struct Observer {
    pub instruments: instruments::Instruments,
    live: live::Live,
    memory: saga::Memory,
}

impl Observer {
    pub fn new(declared: Declared, published: &[(Topic, &'static [EventType])]) -> Self {
        Self {
            instruments: instruments::Instruments::new(published, &declared.saga_ends),
            live: live::Live::new(declared.audiences),
            memory: saga::Memory::new(),
        }
    }

    /// Takes what appears on the service's stream, whichever replica wrote it.
    pub fn published(&self, events: Vec<Arc<Envelope>>) {
        self.live.offer(&events);
        self.memory.remember(events);
    }

    pub fn may_have_missed_events(&self) {
        self.memory.start_over();
    }
}
