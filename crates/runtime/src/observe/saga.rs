//! Finds one saga's events. No index holds them, since every commit would have to write to it: a
//! recent saga is found in memory, and an older one by reading through the store.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{Json, extract::State};
use deuce_kernel::Envelope;
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Result, Service, Window, http::Path, ports::EventStore};

/// In each service.
pub const MOST_SAGA_EVENTS: usize = 1000;
const EVENTS_IN_MEMORY: usize = 6_000;
const CLOCK_SKEW: Duration = Duration::from_secs(5);

/// One event of a saga.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = SagaHop)]
pub struct Hop {
    pub service: String,
    /// Since the saga's first event.
    pub at_millis: f64,
    /// Since the event that caused it. Null if a request or a deadline did.
    pub hop_millis: Option<f64>,
    /// CloudEvents JSON.
    #[schema(value_type = Object)]
    pub event: Arc<Envelope>,
}

/// Puts the events of one saga in order, each once.
pub fn timeline(mut events: Vec<Arc<Envelope>>) -> Vec<Hop> {
    events.sort_by_key(|event| (event.time, event.id));
    events.dedup_by_key(|event| event.id);
    let times: HashMap<_, _> = events.iter().map(|event| (event.id, event.time)).collect();
    let hop = |event: &Arc<Envelope>| {
        let since = |earlier| event.time.duration_since(earlier).as_micros() as f64 / 1000.0;
        Hop {
            service: event.service().to_owned(),
            at_millis: since(events[0].time),
            hop_millis: times.get(&event.causation_id).copied().map(since),
            event: event.clone(),
        }
    };
    events.iter().map(hop).collect()
}

/// Takes time in proportion to the size of the store.
pub async fn search_saga(store: &dyn EventStore, saga: Uuid) -> Result<Vec<Arc<Envelope>>> {
    let commits = store.search(saga, MOST_SAGA_EVENTS).await?;
    let events = commits.into_iter().flat_map(|commit| commit.events);
    Ok(events.filter(|event| event.correlation_id == saga).take(MOST_SAGA_EVENTS).collect())
}

pub(super) async fn events(
    State(service): State<Service>,
    Path(saga): Path<Uuid>,
) -> Result<Json<Vec<Arc<Envelope>>>> {
    let memory = &service.observer().memory;
    if let Some(events) = memory.recall(saga) {
        return Ok(Json(events));
    }
    let _one_at_a_time = memory.searching.lock().await;
    Ok(Json(search_saga(&*service.ports().store, saga).await?))
}

/// The ids of sagas and events say when they were made, by the system's clock.
fn made_at(id: Uuid) -> SystemTime {
    id.get_timestamp().map_or(SystemTime::UNIX_EPOCH, SystemTime::from)
}

pub(super) fn age_of(id: Uuid) -> Duration {
    made_at(id).elapsed().unwrap_or_default()
}

pub(super) struct Memory {
    /// By their ids.
    recent: Mutex<Window<Uuid, Arc<Envelope>, EVENTS_IN_MEMORY>>,
    searching: tokio::sync::Mutex<()>,
}

impl Memory {
    pub fn new() -> Self {
        let recent = Mutex::new(Window::starting_after(Uuid::now_v7()));
        Self { recent, searching: Default::default() }
    }

    pub fn start_over(&self) {
        *self.recent.lock() = Window::starting_after(Uuid::now_v7());
    }

    pub fn remember(&self, published: Vec<Arc<Envelope>>) {
        let mut recent = self.recent.lock();
        published.into_iter().for_each(|event| recent.push(event.id, event.weight(), event));
    }

    /// `None` if the saga may have events that are forgotten.
    fn recall(&self, saga: Uuid) -> Option<Vec<Arc<Envelope>>> {
        let recent = self.recent.lock();
        let events = recent.values().filter(|event| event.correlation_id == saga);
        (made_at(saga) > made_at(recent.complete_after()) + CLOCK_SKEW)
            .then(|| events.take(MOST_SAGA_EVENTS).cloned().collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn id_in(seconds: u64) -> Uuid {
        let then = SystemTime::now() + Duration::from_secs(seconds);
        Uuid::new_v7(then.try_into().unwrap())
    }

    fn event(saga: Uuid, cause: Uuid, id: Uuid, millis: u32) -> Arc<Envelope> {
        let event = json!({
            "specversion": "1.0", "id": id, "source": "/deuce/house", "type": "Painted",
            "subject": "front", "time": format!("2027-01-01T00:00:00.{millis:03}Z"),
            "aggregatetype": "door", "aggregateversion": 1, "schemaversion": 1,
            "correlationid": saga, "causationid": cause, "data": {},
            "traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
        });
        serde_json::from_str(&event.to_string()).unwrap()
    }

    #[test]
    fn a_hop_is_timed_from_its_cause_and_listed_once() {
        let [saga, first, second, third] = [0, 1, 2, 3].map(id_in);
        let (start, late) = (event(saga, saga, first, 10), event(saga, first, third, 17));
        let hops = timeline(vec![late.clone(), event(saga, first, second, 12), start, late]);
        let times: Vec<_> = hops.iter().map(|hop| (hop.at_millis, hop.hop_millis)).collect();
        assert_eq!(times, [(0.0, None), (2.0, Some(2.0)), (7.0, Some(7.0))]);
    }

    #[test]
    fn memory_answers_only_for_a_saga_that_it_holds_whole() {
        let (memory, older, saga) = (Memory::new(), Uuid::now_v7(), id_in(60));
        memory.remember(vec![event(older, older, id_in(59), 0), event(saga, saga, id_in(61), 0)]);
        assert!(memory.recall(older).is_none());
        assert_eq!(memory.recall(saga).unwrap().len(), 1);

        memory.remember(vec![event(saga, saga, id_in(62), 0); EVENTS_IN_MEMORY]);
        assert!(memory.recall(saga).is_none());
    }

    #[test]
    fn memory_holds_fewer_events_the_larger_they_are() {
        let (memory, saga) = (Memory::new(), id_in(60));
        let mut large = Envelope::clone(&event(saga, saga, id_in(61), 0));
        large.data = serde_json::value::to_raw_value(&"x".repeat(99 << 10)).unwrap();
        let large = Arc::new(large);
        memory.remember(vec![large; 100]);
        assert_eq!(memory.recent.lock().values().count(), EVENTS_IN_MEMORY / 100);
    }
}
