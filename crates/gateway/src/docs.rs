use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::{
    Router, body::Bytes, extract::State, http::header::CONTENT_TYPE, response::IntoResponse,
    routing::get,
};
use deuce_runtime::{Error, http::with_conventions};
use serde_json::{Value, json};
use utoipa::openapi::{Info, OpenApi};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{Gateway, Upstream};

const OPENAPI_PATH: &str = "/q/openapi";

pub fn merge(own: OpenApi, upstreams: &[Arc<Upstream>]) -> Result<OpenApi> {
    let mut merged = with_conventions("gateway", own);
    merged.info = Info::new("Deuce", env!("CARGO_PKG_VERSION"));
    for upstream in upstreams {
        // A merge keeps the first of two schemas with one name, which would misdescribe the second.
        for (name, schema) in
            upstream.openapi.components.iter().flat_map(|components| &components.schemas)
        {
            let known =
                merged.components.as_ref().and_then(|components| components.schemas.get(name));
            ensure!(
                known.is_none_or(|known| known == schema),
                "{} redefines the schema {name}",
                upstream.name
            );
        }
        merged.merge(upstream.openapi.clone());
    }
    Ok(merged)
}

pub fn routes() -> Router<Gateway> {
    // Without "none", Swagger UI would send the document's address to an outside validator.
    let swagger_ui =
        SwaggerUi::new("/q/swagger-ui").config(Config::from(OPENAPI_PATH).validator_url("none"));
    Router::from(swagger_ui).route(OPENAPI_PATH, get(document))
}

/// Made when it is first asked for, since that takes megabytes which most servers never need.
async fn document(State(gateway): State<Gateway>) -> deuce_runtime::Result<impl IntoResponse> {
    let make = async || {
        let mut document = serde_json::to_value(gateway.openapi().map_err(Error::internal)?)?;
        mend_optional_parts(&mut document);
        Ok::<_, Error>(Bytes::from(document.to_string()))
    };
    let json = gateway.openapi_json.get_or_try_init(make).await?;
    Ok(([(CONTENT_TYPE, "application/json")], json.clone()))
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
