//! Turns `Idempotency-Key` into the key that is stored with the request's effect.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use axum::{
    extract::Request,
    http::{HeaderValue, StatusCode, header::CONTENT_TYPE, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use deuce_kernel::{Refusal, ensure};
use serde_json::Value;

use super::{Principal, read_body};
use crate::{
    Error, Result, Service,
    commands::{Key, KeyUsage},
    digest,
};

const LONGEST_KEY: usize = 255;
/// What a route may refuse now although it let the same request pass before.
const MAY_HAVE_CHANGED: [StatusCode; 4] = [
    StatusCode::FORBIDDEN,
    StatusCode::NOT_FOUND,
    StatusCode::CONFLICT,
    StatusCode::UNPROCESSABLE_ENTITY,
];

pub async fn run(
    service: &Service,
    request: Request,
    body_limit: usize,
    next: Next,
) -> Result<Response> {
    let Some(key) = request.headers().get("idempotency-key").cloned() else {
        return Ok(next.run(request).await);
    };
    ensure((1..=LONGEST_KEY).contains(&key.len()), || {
        Refusal::malformed(
            "malformed",
            format!("Idempotency-Key must have 1 to {LONGEST_KEY} characters"),
        )
    })?;
    let (mut parts, body) = request.into_parts();
    let body = read_body(body, body_limit).await?;
    let caller =
        parts.extensions.get::<Principal>().map(|principal| principal.0).unwrap_or_default();
    let usage = Arc::new(KeyUsage::default());
    let key = Key::Request {
        digest: digest(&[caller.as_bytes(), key.as_bytes()]),
        fingerprint: fingerprint(&parts, key.as_bytes(), &body),
        usage: usage.clone(),
    };
    parts.extensions.insert(key.clone());

    let mut response = next.run(Request::from_parts(parts, body.into())).await;
    let mut replayed = usage.replayed.load(Relaxed);
    if MAY_HAVE_CHANGED.contains(&response.status())
        && !usage.consulted.load(Relaxed)
        && let Some(outcome) = first_outcome(service, &key).await?
    {
        (response, replayed) = (Error::from(outcome).into_response(), true);
    }
    if replayed {
        response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
    }
    Ok(response)
}

/// For a repeat that a route turned away before it got to the key. Its sender must not conclude
/// that nothing was done.
async fn first_outcome(service: &Service, key: &Key) -> Result<Option<Refusal>> {
    let (text, fingerprint) = (key.text(), key.fingerprint());
    let commits = service.journal().find.call(text.clone()).await?;
    let mut receipts = commits.iter().flat_map(|commit| &commit.receipts);
    let first = receipts.find(|it| it.key == text && it.fingerprint.as_deref() == fingerprint);
    let done = || {
        let detail = "this request was carried out before, but can no longer be answered as it was";
        Refusal::conflict("already_done", detail)
    };
    Ok(first.map(|receipt| receipt.refusal.clone().unwrap_or_else(done)))
}

/// Equal for two requests that ask the same, however the client spelled or framed them.
fn fingerprint(parts: &Parts, key: &[u8], body: &[u8]) -> String {
    let target = parts.uri.path_and_query().map_or("", |target| target.as_str());
    let mut pieces = vec![key, parts.method.as_str().as_bytes(), target.as_bytes()];
    let json = serde_json::from_slice(body).ok().map(|json| without_passwords(json).to_string());
    let content_type = parts.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match (&json, content_type.and_then(|value| value.split_once("boundary="))) {
        (Some(json), _) => pieces.push(json.as_bytes()),
        (None, Some((_, boundary))) => {
            let delimiter = format!("--{}", boundary.trim_matches('"'));
            let lines = body.split(|byte| *byte == b'\n');
            pieces.extend(lines.filter(|line| !line.starts_with(delimiter.as_bytes())));
        }
        (None, None) => pieces.push(body),
    }
    digest(&pieces)
}

/// The fingerprint is stored, and a quick hash of a password would be a way to guess it.
fn without_passwords(json: Value) -> Value {
    match json {
        Value::Array(items) => items.into_iter().map(without_passwords).collect(),
        Value::Object(mut fields) => {
            fields.retain(|name, _| !name.to_ascii_lowercase().ends_with("password"));
            fields.sort_keys();
            fields.into_iter().map(|(name, value)| (name, without_passwords(value))).collect()
        }
        scalar => scalar,
    }
}
