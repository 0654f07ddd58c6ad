//! `/q/asyncapi`: the streams and their events, as the blueprints publish them.

use std::{
    future::ready,
    sync::{Arc, LazyLock},
};

use axum::{Router, body::Bytes, http::header::CONTENT_TYPE, routing::get};
use deuce_kernel::{EventType, Topic};
use deuce_runtime::Blueprint;
use serde_json::{Value, json};

use crate::services;

const SCHEMAS: &str = "#/components/schemas/";

pub fn routes(namespace: String) -> Router {
    let make = move || Bytes::from(document(&services::blueprints(), &namespace).to_string());
    let json = Arc::new(LazyLock::new(make));
    let answer = move || ready(([(CONTENT_TYPE, "application/json")], Bytes::clone(&json)));
    Router::new().route("/q/asyncapi", get(answer))
}

fn document(blueprints: &[Blueprint], namespace: &str) -> Value {
    let mut api = json!({
        "asyncapi": "3.0.0",
        "info": {
            "title": "Deuce's event streams",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "One Redis stream for each service. A message's payload is the `event` \
                field of an entry, and its headers are the other fields. Delivery is at least \
                once and in no promised order; an event keeps its `id` when it is sent again.",
        },
        "defaultContentType": "application/cloudevents+json",
        "components": {"schemas": {"CloudEvent": cloud_event()}},
    });
    for blueprint in blueprints {
        let service = blueprint.name();
        // In an address, AsyncAPI reads braces as a parameter. Redis reads them as a hash tag.
        api["channels"][service] = json!({
            "address": format!("{namespace}:{{tag}}:events"),
            "title": format!("{namespace}:{{{service}}}:events"),
            "parameters": {"tag": {"enum": [format!("{{{service}}}")]}},
        });
        api["operations"][format!("{service}.publish")] =
            json!({"action": "send", "channel": {"$ref": format!("#/channels/{service}")}});
        for (topic, types) in blueprint.published() {
            for event in *types {
                api["channels"][service]["messages"][event.name] = message(*topic, event);
                let mut components = vec![];
                (event.components)(&mut components);
                for (name, schema) in components {
                    api["components"]["schemas"][format!("{service}.{name}")] =
                        within(service, json!(schema));
                }
            }
        }
    }
    api
}

fn message(Topic { service, aggregate, .. }: Topic, event: &EventType) -> Value {
    let (name, aggregate) = (json!({"const": event.name}), json!({"const": aggregate}));
    json!({
        "name": event.name,
        "summary": event.description.trim(),
        "correlationId": {"location": "$message.payload#/correlationid"},
        "headers": {
            "type": "object",
            "properties": {"type": name, "subject": {"type": "string"}, "aggregate": aggregate},
        },
        "payload": {"allOf": [
            {"$ref": format!("{SCHEMAS}CloudEvent")},
            {"type": "object", "properties": {
                "source": {"const": format!("/deuce/{service}")},
                "type": name,
                "aggregatetype": aggregate,
                "data": within(service, json!((event.payload)())),
            }},
        ]},
    })
}

/// Two services may give different schemas one name, so each has a prefix.
fn within(service: &str, schema: Value) -> Value {
    let prefixed = schema.to_string().replace(SCHEMAS, &format!("{SCHEMAS}{service}."));
    serde_json::from_str(&prefixed).expect("only references have changed")
}

fn cloud_event() -> Value {
    let text = |description| json!({"type": "string", "description": description});
    let id = |description| json!({"type": "string", "format": "uuid", "description": description});
    let count = |description| json!({"type": "integer", "minimum": 1, "description": description});
    let properties = json!({
        "specversion": {"const": "1.0"},
        "id": id("The same each time that the event is sent."),
        "source": text("The service."),
        "type": text("What happened."),
        "subject": text("The aggregate's id."),
        "time": {"type": "string", "format": "date-time"},
        "aggregatetype": text("The kind of aggregate."),
        "aggregateversion": count("Counts the aggregate's events."),
        "schemaversion": count("The version of the shape of `data`."),
        "correlationid": id("The saga."),
        "causationid": id("The event that this one answers, or else the saga."),
        "traceparent": text("The W3C trace context of the event's own span."),
        "data": {"type": "object"},
    });
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
    json!({"type": "object", "required": required, "properties": properties})
}
