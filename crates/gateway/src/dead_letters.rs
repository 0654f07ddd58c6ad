//! Every service's dead letters in one list, for operators.

use axum::{
    body::Body,
    extract::{Request, State},
    http::Method,
    response::{IntoResponse, Response},
};
use deuce_runtime::{
    DeadLetter, Error, Result,
    http::{API_ROOT, List, Page, Path, Query, Reply, dead_letters_path},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{Gateway, inquiries::read_json, viewer::Operator};

pub fn routes() -> OpenApiRouter<Gateway> {
    let routes = OpenApiRouter::new()
        .routes(routes!(list_dead_letters))
        .routes(routes!(retry_dead_letter))
        .routes(routes!(drop_dead_letter));
    OpenApiRouter::new().nest(API_ROOT, routes)
}

/// List the events that a service could not handle
#[utoipa::path(get, path = "/dead-letters", params(Page),
    responses((status = OK, body = List<DeadLetter>)))]
async fn list_dead_letters(
    State(gateway): State<Gateway>,
    _: Operator,
    Query(page): Query<Page>,
) -> Result<Response> {
    let (limit, cursor) = (page.limit()?, Page::cursor_after(&page.after()?.unwrap_or_default()));
    let (mut items, mut has_more) = (Vec::<DeadLetter>::new(), false);
    for upstream in gateway.upstreams.all() {
        let path = format!("{}?limit={limit}&cursor={cursor}", dead_letters_path(upstream.name));
        let answer = upstream.call(None, request(Method::GET, &path)?).await;
        if !answer.status().is_success() {
            return Ok(answer);
        }
        let list: List<DeadLetter> = read_json(answer.into_body()).await?;
        has_more |= list.next_cursor.is_some();
        items.extend(list.items);
    }
    has_more |= items.len() > limit;
    items.sort_by(|a, b| a.id.cmp(&b.id));
    items.truncate(limit);
    let next_cursor = items.last().filter(|_| has_more).map(|last| Page::cursor_after(&last.id));
    Ok(Reply::ok(List { items, next_cursor }).into_response())
}

/// Hand an event to its consumer again
///
/// If it fails again, it stays on the list and the answer is 409 `still_failing`.
#[utoipa::path(post, path = "/dead-letters/{id}/retry", params(("id" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn retry_dead_letter(
    State(gateway): State<Gateway>,
    _: Operator,
    Path(id): Path<String>,
) -> Result<Response> {
    gateway.ask_keeper(Method::POST, &id, "/retry").await
}

/// Give an event up
#[utoipa::path(delete, path = "/dead-letters/{id}", params(("id" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn drop_dead_letter(
    State(gateway): State<Gateway>,
    _: Operator,
    Path(id): Path<String>,
) -> Result<Response> {
    gateway.ask_keeper(Method::DELETE, &id, "").await
}

impl Gateway {
    async fn ask_keeper(&self, method: Method, id: &str, action: &str) -> Result<Response> {
        // The id becomes part of an internal path.
        let is_plain = id.bytes().all(|sign| sign.is_ascii_alphanumeric() || b".-".contains(&sign));
        let mut upstreams = self.upstreams.all().iter();
        let keeper = upstreams.find(|each| is_plain && each.name == DeadLetter::service_of(id));
        let keeper = keeper.ok_or_else(DeadLetter::unknown)?;
        let path = format!("{}/{id}{action}", dead_letters_path(keeper.name));
        Ok(keeper.call(None, request(method, &path)?).await)
    }
}

fn request(method: Method, path: &str) -> Result<Request> {
    Request::builder().method(method).uri(path).body(Body::empty()).map_err(Error::internal)
}
