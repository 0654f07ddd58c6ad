use axum::{
    http::{StatusCode, header::ETAG},
    response::{IntoResponse, Response},
};
use serde::Serialize;

/// A JSON answer.
pub struct Reply<T> {
    status: StatusCode,
    version: Option<u64>,
    body: T,
}

impl<T> Reply<T> {
    pub fn ok(body: T) -> Self {
        Self { status: StatusCode::OK, version: None, body }
    }

    pub fn created(body: T) -> Self {
        Self { status: StatusCode::CREATED, ..Self::ok(body) }
    }

    pub fn accepted(body: T) -> Self {
        Self { status: StatusCode::ACCEPTED, ..Self::ok(body) }
    }

    /// Sends the aggregate's version as the `ETag`.
    pub fn version(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }
}

impl<T: Serialize> IntoResponse for Reply<T> {
    fn into_response(self) -> Response {
        let etag = self.version.map(|version| [(ETAG, format!("\"{version}\""))]);
        (self.status, etag, axum::Json(self.body)).into_response()
    }
}
