//! The state of the services, their events and their dead letters.

use axum::{
    Router,
    routing::{get, post},
};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    Page, Result,
    roles::{Operator, no_such_page},
    visit::{Visit, each, redirect},
};

/// An import can be one saga of thousands of events.
const MOST_STEPS: usize = 40;

pub fn routes() -> Router {
    Router::new()
        .route("/operator", get(services))
        .route("/operator/events", get(events))
        .route("/operator/sagas/{id}", get(saga))
        .route("/operator/dead-letters", get(dead_letters))
        .route("/operator/dead-letters/retry", post(retry))
        .route("/operator/dead-letters/drop", post(give_up))
}

async fn services(Operator(visit): Operator) -> Page {
    visit.render("operate/services", json!({"services": visit.items("/services").await?}))
}

async fn events(Operator(visit): Operator) -> Page {
    if let Some(saga) = visit.query.parsed::<Uuid>("search")? {
        return redirect(&format!("/operator/sagas/{saga}"));
    }
    visit.render("operate/events", visit.find("/events/recent", json!({"limit": 60})).await?)
}

async fn saga(Operator(visit): Operator) -> Page {
    let mut saga = visit.get(&format!("/sagas/{}", visit.id)).await?;
    let (lanes, steps) = layout(&saga["items"]);
    (saga["lanes"], saga["steps"]) = (lanes, steps);
    visit.render("operate/saga", saga)
}

/// A lane for each service as it first acts, and for each event its lane and the row of its cause.
fn layout(hops: &Value) -> (Value, Value) {
    let mut lanes = vec![];
    let step = |hop| {
        let hop: &Value = hop;
        let lane =
            lanes.iter().position(|service| *service == &hop["service"]).unwrap_or_else(|| {
                lanes.push(&hop["service"]);
                lanes.len() - 1
            });
        let cause = each(hops).position(|it| it["event"]["id"] == hop["event"]["causationid"]);
        json!({"lane": lane, "cause": cause, "hop": hop})
    };
    let steps = each(hops).take(MOST_STEPS).map(step).collect();
    (json!(lanes), steps)
}

async fn dead_letters(Operator(visit): Operator) -> Page {
    let letters = visit.page("/dead-letters", 20, json!({})).await?;
    visit.render("operate/dead-letters", json!({"letters": letters}))
}

async fn retry(Operator(visit): Operator) -> Page {
    visit.act(&format!("{}/retry", letter(&visit)?)).await?;
    visit.back("The event was handled this time.")
}

async fn give_up(Operator(visit): Operator) -> Page {
    visit.delete(&letter(&visit)?).await?;
    visit.back("The event is given up.")
}

fn letter(visit: &Visit) -> Result<String> {
    let id = visit.query.get("id").ok_or_else(no_such_page)?;
    Ok(format!(
        "/dead-letters/{}",
        String::from_iter(form_urlencoded::byte_serialize(id.as_bytes()))
    ))
}
