//! Events as stream entries, and entry ids as positions.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
    time::Duration,
};

use deuce_kernel::Envelope;
use deuce_runtime::{
    cache_of_recent,
    ports::{LARGEST_DELIVERY, Position},
};
use quick_cache::sync::Cache;
use redis::Value;

/// Room for a million entries in one millisecond.
const SEQUENCE_BITS: u32 = 20;
const LARGEST_SHARED_EVENT: usize = 4 << 10;

pub fn position(id: &str) -> Position {
    let (millis, sequence) = id.split_once('-').unwrap_or_default();
    let number = |text: &str| text.parse::<u64>().unwrap_or(0);
    number(millis) << SEQUENCE_BITS | number(sequence)
}

/// When Redis added the entry, by its own clock.
pub fn added_at(id: &str) -> Duration {
    Duration::from_millis(position(id) >> SEQUENCE_BITS)
}

pub fn id_at(position: Position) -> String {
    format!("{}-{}", position >> SEQUENCE_BITS, position & ((1 << SEQUENCE_BITS) - 1))
}

/// `aggregate` lets a consumer pass over an entry without parsing it.
pub fn fields(event: &Envelope) -> [(&'static str, Cow<'_, str>); 4] {
    [
        ("aggregate", event.aggregate.as_str().into()),
        ("type", event.name.as_str().into()),
        ("subject", event.subject.as_str().into()),
        ("event", event.to_json().into()),
    ]
}

#[derive(Default)]
pub struct Entries {
    pub ids: Vec<String>,
    pub events: Vec<Arc<Envelope>>,
}

impl Entries {
    /// From the answer to a read of one stream.
    pub fn read(answer: &Value, wants: impl Fn(&str) -> bool) -> Self {
        let entries = match answer {
            Value::Map(streams) => streams.first().map(|(_, entries)| entries),
            streams => items(streams).first().and_then(|stream| items(stream).get(1)),
        };
        entries.map(|entries| Self::listed(entries, wants)).unwrap_or_default()
    }

    pub fn listed(entries: &Value, wants: impl Fn(&str) -> bool) -> Self {
        let mut listed = Self::default();
        for entry in items(entries) {
            let [id, fields] = items(entry) else { continue };
            let field = |name| {
                items(fields)
                    .chunks_exact(2)
                    .find(|pair| text(&pair[0]) == name)
                    .map_or("", |pair| text(&pair[1]))
            };
            if wants(field("aggregate")) {
                match parse(field("event")) {
                    Ok(event) => listed.events.push(event),
                    Err(error) => {
                        tracing::warn!(%error, "the stream entry {} is not an event", text(id))
                    }
                }
            }
            listed.ids.push(text(id).to_owned());
        }
        listed
    }
}

/// Every group reads the same entries, so the first in this process parses for the others.
fn parse(json: &str) -> serde_json::Result<Arc<Envelope>> {
    static PARSED: LazyLock<Cache<String, Arc<Envelope>>> =
        LazyLock::new(|| cache_of_recent(2 * LARGEST_DELIVERY));
    if json.len() > LARGEST_SHARED_EVENT {
        return serde_json::from_str(json);
    }
    PARSED.get(json).map(Ok).unwrap_or_else(|| {
        serde_json::from_str(json)
            .inspect(|event| PARSED.insert(json.to_owned(), Arc::clone(event)))
    })
}

fn items(value: &Value) -> &[Value] {
    value.as_sequence().unwrap_or_default()
}

fn text(value: &Value) -> &str {
    match value {
        Value::BulkString(bytes) => str::from_utf8(bytes).unwrap_or_default(),
        _ => "",
    }
}
