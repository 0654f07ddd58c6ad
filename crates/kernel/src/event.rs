use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
use utoipa::openapi::{RefOr, Schema};

use crate::Envelope;

/// The events of one kind of aggregate: what a consumer subscribes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Topic {
    pub service: &'static str,
    pub aggregate: &'static str,
    pub only_changes: bool,
}

impl Topic {
    /// Without each aggregate's first event. An import adds thousands of those, and whoever is
    /// concerned with what already exists need not wait for them.
    pub const fn changes(self) -> Self {
        Self { only_changes: true, ..self }
    }
}

/// Describes one event, for generated documentation.
pub struct EventType {
    pub name: &'static str,
    pub description: &'static str,
    pub payload: fn() -> RefOr<Schema>,
    /// Adds the schemas that `payload` refers to.
    pub components: fn(&mut Vec<(String, RefOr<Schema>)>),
}

/// The facts that one kind of aggregate publishes. Declare them with [`events!`](crate::events).
pub trait Event: Clone + Debug + Send + Sync + 'static {
    const TOPIC: Topic;
    const TYPES: &'static [EventType];
    /// Entry `n` rewrites a payload of schema version `n + 1`, given its type, into the next.
    const UPCASTERS: &'static [fn(&str, &mut Value)];
    const SCHEMA_VERSION: u32 = Self::UPCASTERS.len() as u32 + 1;

    fn name(&self) -> &'static str;
    fn payload(&self) -> Box<RawValue>;
    fn decode(envelope: &Envelope) -> Result<Self, DecodeError>;
}

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the event type {0} is unknown to this version of Deuce")]
    UnknownType(String),
    #[error("{name} has schema version {found}, but this version of Deuce reads up to {known}")]
    NewerSchema { name: String, found: u32, known: u32 },
    #[error("the event's data does not fit its type: {0}")]
    Payload(#[from] serde_json::Error),
}

/// Reads a payload of any earlier schema version as the current one.
pub fn decode_payload<E: Event, T: DeserializeOwned>(
    envelope: &Envelope,
) -> Result<T, DecodeError> {
    let (found, known) = (envelope.schema_version, E::SCHEMA_VERSION);
    if found > known {
        return Err(DecodeError::NewerSchema { name: envelope.name.to_string(), found, known });
    }
    if found == known {
        return Ok(serde_json::from_str(envelope.data.get())?);
    }
    let mut payload = serde_json::from_str(envelope.data.get())?;
    for upcast in &E::UPCASTERS[found.saturating_sub(1) as usize..] {
        upcast(&envelope.name, &mut payload);
    }
    Ok(serde_json::from_value(payload)?)
}

/// Declares an aggregate's events: an enum that implements [`Event`].
///
/// ```text
/// events! { pub enum ClubEvent of "member" / "club", each with Club { ClubFounded, ClubLocked, } }
/// events! { pub enum DoorEvent of "house" / "door" { Opened(By), Painted(Colour), } }
/// ```
///
/// The first form suits events that all carry the whole state, and adds `data()` to get it.
/// `upcast [first, second]` after the braces lists the [`Event::UPCASTERS`].
#[macro_export]
macro_rules! events {
    ($(#[$meta:meta])* $vis:vis enum $name:ident of $service:literal / $aggregate:literal,
     each with $payload:ty { $($(#[doc = $doc:literal])* $variant:ident,)* }
     $(upcast [$($upcaster:expr),*])?) => {
        $crate::events! {
            $(#[$meta])* $vis enum $name of $service / $aggregate {
                $($(#[doc = $doc])* $variant($payload),)*
            } $(upcast [$($upcaster),*])?
        }

        impl $name {
            pub fn data(&self) -> &$payload {
                match self { $(Self::$variant(data) => data,)* }
            }
        }
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident of $service:literal / $aggregate:literal
     { $($(#[doc = $doc:literal])* $variant:ident($payload:ty),)* }
     $(upcast [$($upcaster:expr),*])?) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[allow(clippy::enum_variant_names, reason = "a variant's name is the published type")]
        $vis enum $name { $($(#[doc = $doc])* $variant($payload),)* }

        impl $crate::Event for $name {
            const TOPIC: $crate::Topic =
                $crate::Topic { service: $service, aggregate: $aggregate, only_changes: false };
            const TYPES: &'static [$crate::EventType] = &[$($crate::EventType {
                name: stringify!($variant),
                description: concat!($($doc),*),
                payload: <$payload as $crate::macro_support::utoipa::PartialSchema>::schema,
                components: <$payload as $crate::macro_support::utoipa::ToSchema>::schemas,
            },)*];
            const UPCASTERS: &'static [fn(&str, &mut $crate::macro_support::serde_json::Value)] =
                &[$($($upcaster),*)?];

            fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => stringify!($variant),)* }
            }

            fn payload(&self) -> Box<$crate::macro_support::serde_json::value::RawValue> {
                use $crate::macro_support::serde_json::value::to_raw_value;
                match self { $(Self::$variant(data) => to_raw_value(data),)* }
                    .expect("an event is plain data")
            }

            fn decode(envelope: &$crate::Envelope) -> Result<Self, $crate::DecodeError> {
                match envelope.name.as_str() {
                    $(stringify!($variant) => {
                        $crate::decode_payload::<Self, _>(envelope).map(Self::$variant)
                    })*
                    other => Err($crate::DecodeError::UnknownType(other.to_owned())),
                }
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};
    use serde_json::json;
    use utoipa::ToSchema;

    use super::*;

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
    struct Paint {
        colour: String,
    }

    fn rename_color(_: &str, payload: &mut Value) {
        payload["colour"] = payload["color"].take();
    }

    events! { enum DoorEvent of "house" / "door" { Painted(Paint), } upcast [rename_color] }

    fn stored(name: &str, schema_version: u32, data: Value) -> Envelope {
        let envelope = json!({
            "specversion": "1.0", "id": uuid::Uuid::nil(), "source": "/deuce/house",
            "type": name, "subject": "front", "time": "2027-01-01T00:00:00Z",
            "aggregatetype": "door", "aggregateversion": 1, "schemaversion": schema_version,
            "correlationid": uuid::Uuid::nil(), "causationid": uuid::Uuid::nil(),
            "traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "data": data,
        });
        serde_json::from_str(&envelope.to_string()).unwrap()
    }

    #[test]
    fn an_older_payload_reads_as_the_current_one() {
        let red = DoorEvent::Painted(Paint { colour: "red".into() });
        assert_eq!(DoorEvent::decode(&stored("Painted", 1, json!({"color": "red"}))).unwrap(), red);
        assert_eq!(
            DoorEvent::decode(&stored("Painted", 2, json!({"colour": "red"}))).unwrap(),
            red
        );
    }

    #[test]
    fn a_newer_schema_or_an_unknown_type_is_refused_by_name() {
        let newer = DoorEvent::decode(&stored("Painted", 3, json!({}))).unwrap_err();
        assert!(newer.to_string().starts_with("Painted has schema version 3"));
        let unknown = DoorEvent::decode(&stored("Sanded", 1, json!({}))).unwrap_err();
        assert!(unknown.to_string().contains("Sanded is unknown"));
    }
}
