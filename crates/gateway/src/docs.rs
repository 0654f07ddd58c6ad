use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::{Router, body::Bytes, http::header::CONTENT_TYPE, routing::get};
use deuce_runtime::{Blueprint, Error, http::with_conventions};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use utoipa::openapi::{Info, OpenApi};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{Gateway, own_routes};

const OPENAPI_PATH: &str = "/q/openapi";

pub fn routes(services: fn() -> Vec<Blueprint>) -> Router<Gateway> {
    // Made when it is first asked for, since that takes megabytes which most servers never need.
    let kept = Arc::new(OnceCell::new());
    let answer = move || async move {
        let json = kept.get_or_try_init(|| async { document(&services()) }).await;
        let json = json.cloned().map_err(Error::internal);
        json.map(|json| ([(CONTENT_TYPE, "application/json")], json))
    };
    // Without "none", Swagger UI would send the document's address to an outside validator.
    let swagger_ui =
        SwaggerUi::new("/q/swagger-ui").config(Config::from(OPENAPI_PATH).validator_url("none"));
    Router::from(swagger_ui).route(OPENAPI_PATH, get(answer))
}

fn document(services: &[Blueprint]) -> Result<Bytes> {
    let mut document = serde_json::to_value(merged(services)?)?;
    mend_optional_parts(&mut document);
    Ok(document.to_string().into())
}

/// The gateway's own routes and every service's.
fn merged(services: &[Blueprint]) -> Result<OpenApi> {
    let mut merged = with_conventions("gateway", own_routes().into_openapi());
    merged.info = Info::new("Deuce", env!("CARGO_PKG_VERSION"));
    for service in services {
        let api = service.openapi();
        // A merge keeps the first of two schemas with one name, which would misdescribe the second.
        for (name, schema) in api.components.iter().flat_map(|components| &components.schemas) {
            let known =
                merged.components.as_ref().and_then(|components| components.schemas.get(name));
            ensure!(
                known.is_none_or(|known| known == schema),
                "{} redefines the schema {name}",
                service.name()
            );
        }
        merged.merge(api);
    }
    Ok(merged)
}

/// utoipa describes a flattened `Option` as its fields or `null`, but the whole is never `null`:
/// the fields are just left out.
fn mend_optional_parts(schema: &mut Value) {
    for part in schema.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten() {
        let mut choices = part["oneOf"].as_array().cloned().unwrap_or_default();
        if let Some(null) = choices.iter_mut().find(|choice| choice["type"] == "null") {
            *null = json!({"type": "object"});
            *part = json!({"anyOf": choices});
        }
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(mend_optional_parts),
        Value::Object(fields) => fields.values_mut().for_each(mend_optional_parts),
        _ => {}
    }
}
