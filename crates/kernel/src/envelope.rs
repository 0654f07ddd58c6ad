use std::{fmt, str::FromStr};

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::{Event, Topic};

const SOURCE_PREFIX: &str = "/deuce/";

/// An event as it is stored and published: CloudEvents 1.0 JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    specversion: SpecVersion,
    pub id: Uuid,
    source: CompactString,
    #[serde(rename = "type")]
    pub name: CompactString,
    pub subject: String,
    pub time: Timestamp,
    #[serde(rename = "aggregatetype")]
    pub aggregate: CompactString,
    /// Counts the aggregate's events, from 1.
    #[serde(rename = "aggregateversion")]
    pub version: u64,
    #[serde(rename = "schemaversion")]
    pub schema_version: u32,
    #[serde(rename = "correlationid")]
    pub correlation_id: Uuid,
    #[serde(rename = "causationid")]
    pub causation_id: Uuid,
    pub traceparent: TraceParent,
    pub data: Box<RawValue>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum SpecVersion {
    #[serde(rename = "1.0")]
    One,
}

/// What led to a command.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    /// The same for every event of one saga.
    pub correlation_id: Uuid,
    /// The event reacted to, or the saga's id at its start.
    pub causation_id: Uuid,
    pub traceparent: TraceParent,
}

impl Envelope {
    pub fn new<E: Event>(
        id: Uuid,
        subject: &str,
        version: u64,
        event: &E,
        cause: Cause,
        time: Timestamp,
    ) -> Self {
        Self {
            specversion: SpecVersion::One,
            id,
            source: CompactString::const_new(SOURCE_PREFIX) + E::TOPIC.service,
            name: CompactString::const_new(event.name()),
            subject: subject.to_owned(),
            time,
            aggregate: CompactString::const_new(E::TOPIC.aggregate),
            version,
            schema_version: E::SCHEMA_VERSION,
            correlation_id: cause.correlation_id,
            causation_id: cause.causation_id,
            traceparent: TraceParent { span_id: TraceParent::span_id_of(id), ..cause.traceparent },
            data: event.payload(),
        }
    }

    pub fn service(&self) -> &str {
        self.source.strip_prefix(SOURCE_PREFIX).unwrap_or(&self.source)
    }

    pub fn is_about(&self, topic: Topic) -> bool {
        self.aggregate == topic.aggregate
            && self.service() == topic.service
            && (self.is_change() || !topic.only_changes)
    }

    /// False for an aggregate's first event.
    pub fn is_change(&self) -> bool {
        self.version > 1
    }

    /// How many ordinary events it counts for in memory: one, and one more for each KiB of data.
    pub fn weight(&self) -> usize {
        1 + self.data.get().len() / 1024
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an envelope is plain data")
    }

    /// The cause of whatever is done in reaction to this event.
    pub fn as_cause(&self) -> Cause {
        Cause {
            correlation_id: self.correlation_id,
            causation_id: self.id,
            traceparent: self.traceparent,
        }
    }
}

/// A W3C trace context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct TraceParent {
    pub trace_id: u128,
    pub span_id: u64,
    pub sampled: bool,
}

impl TraceParent {
    /// The span of an event, or of the request that starts a saga. So an event's `causationid`
    /// also names its parent span.
    pub fn span_id_of(event_or_saga: Uuid) -> u64 {
        event_or_saga.as_u64_pair().1
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let trace_id = Uuid::from_u128(self.trace_id).simple();
        write!(f, "00-{trace_id}-{:016x}-0{}", self.span_id, u8::from(self.sampled))
    }
}

impl Serialize for TraceParent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for TraceParent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.strip_prefix("00-").unwrap_or_default().split('-');
        let mut hex = |digits| {
            let part = parts.next().filter(|part| part.len() == digits);
            part.and_then(|part| u128::from_str_radix(part, 16).ok()).ok_or("not a traceparent")
        };
        Ok(Self { trace_id: hex(32)?, span_id: hex(16)? as u64, sampled: hex(2)? & 1 == 1 })
    }
}

impl TryFrom<String> for TraceParent {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
