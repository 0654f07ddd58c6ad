//! Asks a service about itself. That goes round the breaker, and so works while it is open.

use std::time::Duration;

use axum::{body::Body, extract::Request};
use deuce_runtime::{
    Error, Result,
    http::read_body,
    observe::{self, ServiceReport},
};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::Upstream;

const LARGEST_ANSWER: usize = 64 << 20;
const REPORT_PATIENCE: Duration = Duration::from_secs(3);

impl Upstream {
    pub(crate) async fn observe(&self, what: &str) -> Result<Body> {
        // Searching the store for an old saga takes longer than a call usually may.
        let request = Request::get(observe::path(self.name, what)).header("prefer", "wait=30");
        let (request, ()) = request.body(()).map_err(Error::internal)?.into_parts();
        let answer = self.send(None, request, Default::default()).await?;
        match answer.status() {
            status if status.is_success() => Ok(answer.into_body()),
            status => Err(Error::unavailable(self.name, status)),
        }
    }

    pub(crate) async fn inquire<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        read_json(self.observe(what).await?).await
    }

    /// `None` if the service does not answer.
    pub(crate) async fn report(&self) -> Option<ServiceReport> {
        timeout(REPORT_PATIENCE, self.inquire("report")).await.ok()?.ok()
    }
}

pub async fn read_json<T: DeserializeOwned>(body: Body) -> Result<T> {
    Ok(serde_json::from_slice(&read_body(body, LARGEST_ANSWER).await?)?)
}
