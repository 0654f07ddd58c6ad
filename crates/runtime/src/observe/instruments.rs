//! Counts, times and traces each event once, in the process that stores it.

use std::sync::{Arc, LazyLock};

use deuce_kernel::{Envelope, EventType, Topic, TraceParent};
use foldhash::HashMap;
use prometheus::{
    Histogram, HistogramVec, IntCounter, IntCounterVec, register_histogram_vec,
    register_int_counter_vec,
};

use super::{
    saga::age_of,
    trace::{self, Span, SpanKind},
};
use crate::Service;

pub const SECONDS_BUCKETS: [f64; 12] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];

static EVENTS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("deuce_events_total", "Events stored.", &["service", "type"])
        .expect("a metric is registered once")
});
static SAGAS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let help = "From a saga's start to the event that ends it.";
    let (labels, buckets) = (["saga", "outcome"], SECONDS_BUCKETS.into());
    register_histogram_vec!("deuce_saga_duration_seconds", help, &labels, buckets)
        .expect("a metric is registered once")
});

/// The metrics of each type of event, looked up once.
pub(crate) struct Instruments(HashMap<&'static str, (IntCounter, Option<Histogram>)>);

impl Instruments {
    pub fn new(published: &[(Topic, &'static [EventType])], saga_ends: &[(&str, &str)]) -> Self {
        let mut by_type = HashMap::default();
        for (topic, types) in published {
            for EventType { name, .. } in *types {
                by_type.insert(*name, (EVENTS.with_label_values(&[topic.service, name]), None));
            }
        }
        for (saga, end) in saga_ends {
            let (_, duration) = by_type.get_mut(*end).expect("a saga ends with a published event");
            *duration = Some(SAGAS.with_label_values(&[saga, end]));
        }
        Self(by_type)
    }

    pub fn stored(&self, service: &Service, events: &[Arc<Envelope>]) {
        for event in events {
            if let Some((count, duration)) = self.0.get(&*event.name) {
                count.inc();
                // What takes one step is no saga.
                if let Some(duration) = duration.as_ref().filter(|_| is_reaction(event)) {
                    duration.observe(age_of(event.correlation_id).as_secs_f64());
                }
            }
            trace::record(event.traceparent, || span(service, event));
        }
    }
}

fn is_reaction(event: &Envelope) -> bool {
    event.causation_id != event.correlation_id
}

/// From the decision until it is durable.
fn span(service: &Service, event: &Envelope) -> Span {
    let starts_a_job =
        !is_reaction(event) && event.traceparent.trace_id == event.correlation_id.as_u128();
    Span {
        service: service.name(),
        name: event.name.to_string(),
        kind: SpanKind::Producer,
        context: event.traceparent,
        parent: (!starts_a_job).then(|| TraceParent::span_id_of(event.causation_id)),
        start: event.time,
        end: service.now(),
        failed: false,
        attributes: vec![
            ("cloudevents.event_id", event.id.to_string().into()),
            ("cloudevents.event_type", event.name.as_str().into()),
            ("deuce.aggregate", event.aggregate.as_str().into()),
            ("deuce.saga", event.correlation_id.to_string().into()),
        ],
    }
}
