use std::sync::Arc;

use deuce_kernel::Envelope;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Service, outlast_outages, ports::Group};

/// An event that a consumer could not handle. It is kept in the consumer's own event store.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeadLetter {
    pub group: String,
    pub error: String,
    pub set_aside_at: Timestamp,
    pub event: Arc<Envelope>,
}

impl DeadLetter {
    pub const PREFIX: &str = "dead-letter/";

    pub(super) async fn set_aside(
        service: &Service,
        group: &Group,
        event: Arc<Envelope>,
        error: &Error,
    ) -> Result<()> {
        tracing::error!(%error, group = group.name, event = %event.id, "setting {} aside", event.name);
        let key = format!("{}{}/{}", Self::PREFIX, event.id, group.name);
        let (group, error) = (group.name.clone(), error.to_string());
        let letter = Self { group, error, set_aside_at: service.now(), event };
        outlast_outages("set an event aside", || service.records().put(key.clone(), &letter)).await
    }
}
