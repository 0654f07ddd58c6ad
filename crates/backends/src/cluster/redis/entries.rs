//! Events as stream entries, and entry ids as positions.

use std::{borrow::Cow, sync::Arc, time::Duration};

use deuce_kernel::Envelope;
use deuce_runtime::ports::Position;
use redis::Value;

/// Room for a million entries in one millisecond.
const SEQUENCE_BITS: u32 = 20;

pub fn position(id: &str) -> Position {
    let (millis, sequence) = id.split_once('-').unwrap_or_default();
    let number = |text: &str| text.parse::<u64>().unwrap_or(0);
    number(millis) << SEQUENCE_BITS | number(sequence)
}

/// When Redis added the entry, by its own clock.
pub fn added_at(position: Position) -> Duration {
    Duration::from_millis(position >> SEQUENCE_BITS)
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

/// One entry in an answer from Redis.
pub struct Entry<'a> {
    pub id: &'a str,
    fields: &'a [Value],
}

impl<'a> Entry<'a> {
    /// From the answer to a read of one stream.
    pub fn all_read(answer: &'a Value) -> Vec<Self> {
        let entries = match answer {
            Value::Map(streams) => streams.first().map(|(_, entries)| entries),
            streams => items(streams).first().and_then(|stream| items(stream).get(1)),
        };
        entries.map(Self::all_listed).unwrap_or_default()
    }

    pub fn all_listed(entries: &'a Value) -> Vec<Self> {
        let entry = |entry| match items(entry) {
            [id, fields] => Some(Self { id: text(id), fields: items(fields) }),
            _ => None,
        };
        items(entries).iter().filter_map(entry).collect()
    }

    pub fn position(&self) -> Position {
        position(self.id)
    }

    pub fn field(&self, name: &str) -> &str {
        let pair = self.fields.as_chunks().0.iter().find(|[key, _]| text(key) == name);
        pair.map_or("", |[_, value]| text(value))
    }

    pub fn event(&self) -> Option<Arc<Envelope>> {
        serde_json::from_str(self.field("event"))
            .inspect_err(
                |error| tracing::warn!(%error, "the stream entry {} is not an event", self.id),
            )
            .ok()
    }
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
