//! One stored example of every event type and schema version, in `crates/contracts/golden`.
//!
//! To add those that are missing: `ADD_GOLDEN=1 cargo test --workspace --test it golden`

use std::{collections::HashMap, fs, path::PathBuf};

use deuce::services;
use deuce_kernel::{Envelope, EventType};
use deuce_runtime::maintenance::Codec;
use serde_json::{Map, Value, json};

const ADD: &str = "ADD_GOLDEN=1 cargo test --workspace --test it golden";
const ID: &str = "00000000-0000-7000-8000-000000000001";
const TIME: &str = "2027-07-06T16:00:00Z";

fn folder() -> PathBuf {
    PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../contracts/golden"))
}

fn file(codec: &Codec, name: &str, version: u32) -> PathBuf {
    let topic = codec.topic;
    folder().join(format!("{}.{}.{name}.v{version}.json", topic.service, topic.aggregate))
}

fn read(codec: &Codec, stored: &str) -> Result<Value, Box<dyn std::error::Error>> {
    let envelope: Envelope = serde_json::from_str(stored)?;
    Ok(serde_json::from_str((codec.reread)(&envelope)?.get())?)
}

#[test]
fn every_event_type_has_a_golden_file_that_still_reads_the_same() {
    let (mut faults, mut known) = (vec![], vec![]);
    for blueprint in services::blueprints() {
        for (codec, (_, types)) in blueprint.codecs().iter().zip(blueprint.published()) {
            for kind in *types {
                let current = file(codec, kind.name, codec.schema_version);
                if !current.exists() && std::env::var_os("ADD_GOLDEN").is_some() {
                    fs::create_dir_all(folder()).unwrap();
                    fs::write(&current, format!("{:#}\n", new_example(codec, kind))).unwrap();
                }
                let Ok(expected) = fs::read_to_string(&current) else {
                    faults.push(format!("{} has no golden file; run {ADD}", kind.name));
                    continue;
                };
                let expected = &serde_json::from_str::<Value>(&expected).unwrap()["data"];
                for path in
                    (1..=codec.schema_version).map(|version| file(codec, kind.name, version))
                {
                    let shown = path.display();
                    match fs::read_to_string(&path).map(|stored| read(codec, &stored)) {
                        Ok(Ok(data)) if includes(&data, expected) => {}
                        Ok(Ok(data)) => faults.push(format!("{shown} now reads as {data}")),
                        Ok(Err(error)) => faults.push(format!("{shown} cannot be read: {error}")),
                        // The type is younger than that version.
                        Err(_) => {}
                    }
                    known.push(path);
                }
            }
        }
    }
    let stored = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let orphans = stored.filter(|path| !known.contains(path));
    faults.extend(orphans.map(|path| format!("no service reads {} any more", path.display())));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A field that was added with a default may appear, but none may change or go.
fn includes(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, value)| includes(&read[name], value))
        }
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| includes(a, b))
        }
        _ => read == stored,
    }
}

/// The example of the version before, upcast; or else one made from the type's schema.
fn new_example(codec: &Codec, kind: &EventType) -> Value {
    let mut components = vec![];
    (kind.components)(&mut components);
    let components = components.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    let mut envelope = json!({
        "specversion": "1.0", "id": ID, "source": format!("/deuce/{}", codec.topic.service),
        "type": kind.name, "subject": ID, "time": TIME, "aggregatetype": codec.topic.aggregate,
        "aggregateversion": 1, "schemaversion": codec.schema_version,
        "correlationid": ID, "causationid": ID,
        "traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
        "data": Sampler { components, ids: 0 }.sample(&json!((kind.payload)())),
    });
    let earlier = fs::read_to_string(file(codec, kind.name, codec.schema_version - 1));
    // One that cannot be read is saved all the same, to be put right by hand.
    if let Ok(data) = read(codec, &earlier.unwrap_or(envelope.to_string())) {
        envelope["data"] = data;
    }
    envelope
}

/// Gives every field of a JSON schema a value, the optional ones too.
struct Sampler {
    components: HashMap<String, Value>,
    ids: u32,
}

impl Sampler {
    fn sample(&mut self, schema: &Value) -> Value {
        let each = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            return self.sample(&self.components[name].clone());
        }
        if let Some(given) =
            each("examples").chain(each("enum")).chain(schema.get("example")).next()
        {
            return given.clone();
        }
        if let Some(choice) = each("oneOf").find(|choice| choice["type"] != "null") {
            return self.sample(choice);
        }
        let mut types = each("type").chain([&schema["type"]]).filter_map(Value::as_str);
        match (types.find(|name| *name != "null"), schema["format"].as_str()) {
            (_, Some("uuid")) => {
                self.ids += 1;
                json!(format!("00000000-0000-4000-8000-{:012}", self.ids))
            }
            (_, Some("date-time")) => json!(TIME),
            (Some("string"), _) => json!("text"),
            (Some("integer" | "number"), _) => json!(schema["minimum"].as_i64().unwrap_or(0) + 1),
            (Some("boolean"), _) => json!(true),
            (Some("array"), _) => json!([self.sample(&schema["items"])]),
            _ => {
                let mut object = Map::new();
                for part in each("allOf") {
                    object.extend(self.sample(part).as_object().cloned().unwrap_or_default());
                }
                for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                    object.insert(name.clone(), self.sample(field));
                }
                object.into()
            }
        }
    }
}
