//! A service's events for the gateways that follow it: one line of [`Notice`](super::Notice)s for
//! each batch.

use std::{sync::Arc, time::Duration};

use axum::{Json, body::Body, extract::State, http::header::CONTENT_TYPE, response::IntoResponse};
use deuce_kernel::Envelope;
use futures::stream;
use tokio::{sync::broadcast, time::timeout};

use super::{audience::Audiences, saga::age_of};
use crate::{Result, Service, http::Path};

/// The media type of every answer that stays open. Shutdown ends these rather than wait for them.
pub const EVENT_STREAM: &str = "text/event-stream";
/// A quiet stream sends something this often, so that both ends notice when it is broken.
pub const HEARTBEAT: Duration = Duration::from_secs(10);
const BATCHES_BEHIND: usize = 512;
/// A stream that is refilled carries old events again.
const NEWS_FOR: Duration = Duration::from_secs(300);

pub(super) struct Live {
    audiences: Audiences,
    batches: broadcast::Sender<Arc<[Arc<Envelope>]>>,
}

impl Live {
    pub fn new(audiences: Audiences) -> Self {
        Self { audiences, batches: broadcast::Sender::new(BATCHES_BEHIND) }
    }

    pub fn offer(&self, events: &[Arc<Envelope>]) {
        if !events.is_empty() && self.batches.receiver_count() > 0 {
            self.batches.send(events.into()).ok();
        }
    }

    fn line(&self, events: &[Arc<Envelope>]) -> Result<String> {
        let notices =
            events.iter().map(|event| self.audiences.notice(event, age_of(event.id) < NEWS_FOR));
        Ok(serde_json::to_string(&notices.collect::<Result<Vec<_>>>()?)? + "\n")
    }
}

/// Ends if the gateway falls behind, which tells it that it has missed something.
pub(super) async fn notices(State(service): State<Service>) -> impl IntoResponse {
    let batches = service.observer().live.batches.subscribe();
    let lines = stream::unfold((service, batches), |(service, mut batches)| async move {
        let events = timeout(HEARTBEAT, batches.recv()).await.unwrap_or(Ok(Arc::default())).ok()?;
        Some((service.observer().live.line(&events), (service, batches)))
    });
    ([(CONTENT_TYPE, EVENT_STREAM)], Body::from_stream(lines))
}

pub(super) async fn recent(
    State(service): State<Service>,
    Path(limit): Path<usize>,
) -> Result<Json<Vec<Arc<Envelope>>>> {
    Ok(Json(service.ports().bus.recent(limit).await?))
}
