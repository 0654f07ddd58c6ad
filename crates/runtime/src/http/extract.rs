//! axum's extractors under their own names, which the OpenAPI macros look for, but refusing with
//! problem documents.

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Request},
    http::request::Parts,
};
use deuce_kernel::{Refusal, ensure};
use http_body_util::LengthLimitError;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

use super::BODY_LIMIT;
use crate::{Error, Result};

const DEEPEST_NESTING: isize = 64;

/// A JSON body of up to 1 MiB. No body at all reads as `{}`.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Json<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body(), BODY_LIMIT).await?;
        Ok(Self(parse_json(if bytes.is_empty() { b"{}" } else { &bytes })?))
    }
}

pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large =
        || Refusal::too_large("too_large", format!("the body is larger than {limit} bytes"));
    ensure(body.size_hint().lower() <= limit as u64, too_large)?;
    axum::body::to_bytes(body, limit).await.map_err(|error| {
        if error.into_inner().is::<LengthLimitError>() {
            too_large()
        } else {
            Refusal::malformed("malformed", "the body was cut short")
        }
    })
}

/// Names the field at fault: 400 if the shape is wrong, 422 if only a value is.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    ensure(nesting(bytes) <= DEEPEST_NESTING, || {
        Refusal::malformed("too_deep", format!("the body is nested over {DEEPEST_NESTING} deep"))
    })?;
    serde_json::from_slice(bytes).map_err(|error| {
        if !error.is_data() {
            return Refusal::malformed("malformed", format!("the body is not valid JSON: {error}"));
        }
        // Tracking the path costs time, so it is only done for a body known to be bad.
        let mut again = serde_json::Deserializer::from_slice(bytes);
        let path = serde_path_to_error::deserialize::<_, T>(&mut again)
            .err()
            .map(|at| at.path().to_string());
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        match path.filter(|path| path != ".") {
            Some(path) => bad_input(format!("{path}: {cause}")),
            None => bad_input(cause.to_owned()),
        }
    })
}

/// The parser's own limit does not reach into the fields that it skips.
fn nesting(json: &[u8]) -> isize {
    let (mut bytes, mut in_text, mut depth, mut deepest) = (json.iter(), false, 0, 0);
    while let Some(byte) = bytes.next() {
        match (byte, in_text) {
            (b'"', _) => in_text = !in_text,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            (b']' | b'}', false) => depth -= 1,
            _ => {}
        }
    }
    deepest
}

fn bad_input(detail: String) -> Refusal {
    if ["missing field", "duplicate field", "invalid type", "invalid length"]
        .iter()
        .any(|shape| detail.contains(shape))
    {
        Refusal::malformed("malformed", detail)
    } else {
        Refusal::invalid("invalid_value", detail)
    }
}

/// For `#[serde(default, deserialize_with = "nullable")]`: tells `null` from a missing field.
pub fn nullable<'de, T, D>(deserializer: D) -> Result<Option<Option<T>>, D::Error>
where
    T: Deserialize<'de>,
    D: Deserializer<'de>,
{
    Option::deserialize(deserializer).map(Some)
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        let unknown = |_| Refusal::not_found("not_found", "the path does not hold a valid id");
        Ok(Self(path.map_err(unknown)?.0))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| bad_input(rejection.body_text()))?.0))
    }
}
