//! A service's dead letters, for the gateway, which lets only operators at them.

use std::time::Duration;

use axum::{
    Router,
    extract::State,
    http::StatusCode,
    routing::{delete, get, post},
};
use deuce_kernel::Refusal;

use super::{List, Page, Path, Query, Reply};
use crate::{DeadLetter, Error, Result, Service};

/// A consumer waits out an outage, but a caller does not.
const RETRY_PATIENCE: Duration = Duration::from_secs(4);

pub fn dead_letters_path(service: &str) -> String {
    format!("/internal/{service}/dead-letters")
}

pub(super) fn routes(service: &str) -> Router<Service> {
    let path = dead_letters_path(service);
    Router::new()
        .route(&path, get(list))
        .route(&format!("{path}/{{id}}"), delete(discard))
        .route(&format!("{path}/{{id}}/retry"), post(retry))
}

async fn list(
    State(service): State<Service>,
    Query(page): Query<Page>,
) -> Result<Reply<List<DeadLetter>>> {
    let (after, limit) = (page.after()?.unwrap_or_default(), page.limit()?);
    let mut items = service.dead_letters().list(&after, limit + 1).await?;
    let has_more = items.len() > limit;
    items.truncate(limit);
    let next_cursor = items.last().filter(|_| has_more).map(|last| Page::cursor_after(&last.id));
    Ok(Reply::ok(List { items, next_cursor }))
}

async fn retry(State(service): State<Service>, Path(id): Path<String>) -> Result<StatusCode> {
    let letter = service.dead_letters().get(&id).await?;
    let attempt = tokio::time::timeout(RETRY_PATIENCE, service.retry(letter)).await;
    match attempt.map_err(|_| Error::unavailable(service.name(), "the retry takes too long"))?? {
        None => Ok(StatusCode::NO_CONTENT),
        Some(error) => Err(Refusal::conflict("still_failing", error.to_string()).into()),
    }
}

async fn discard(State(service): State<Service>, Path(id): Path<String>) -> Result<StatusCode> {
    service.dead_letters().get(&id).await?;
    service.dead_letters().discard(&id).await.map(|()| StatusCode::NO_CONTENT)
}
