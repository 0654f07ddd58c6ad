//! The board of open requests, which is a player's first page.

use axum::{Router, routing::get};
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    roles::SignedIn,
    visit::{Visit, each, redirect, text},
};

const PAGE: usize = 30;
/// How many of the API's pages are sifted for one of ours.
const MOST_PAGES: usize = 8;
const NEAR_LEVELS: f64 = 1.5;

pub fn routes() -> Router {
    Router::new().route("/", get(board))
}

async fn board(SignedIn(visit): SignedIn) -> Page {
    if visit.club.is_null() {
        return redirect("/clubs");
    }
    let own = json!({"mine": true, "from": visit.today(), "state": "OPEN", "limit": 5});
    let (requests, own) = try_join!(matching(&visit), visit.find("/partner-requests", own))?;
    let people = visit.people(each(&requests["items"]).chain(each(&own["items"]))).await?;
    visit.render("play/board", json!({"requests": requests, "own": own["items"], "people": people}))
}

async fn matching(visit: &Visit) -> Result<Value> {
    let (date, mut cursor) = (visit.query.get("date"), json!(visit.query.get("cursor")));
    let mut items = vec![];
    for _ in 0..MOST_PAGES {
        let query =
            json!({"state": "OPEN", "from": date, "to": date, "limit": PAGE, "cursor": cursor});
        let mut page = visit.find("/partner-requests", query).await?;
        items.extend(each(&page["items"]).filter(|request| suits(visit, request)).cloned());
        cursor = page["nextCursor"].take();
        if cursor.is_null() || items.len() >= PAGE / 2 {
            break;
        }
    }
    Ok(json!({"items": items, "nextCursor": cursor}))
}

fn suits(visit: &Visit, request: &Value) -> bool {
    let levels = visit.me["level"].as_f64().zip(request["ownerLevel"].as_f64());
    visit.query.pairs().all(|filter| match filter {
        ("game", "singles") => request["players"] == 2,
        ("game", "doubles") => request["players"] == 4,
        ("time", "evening") => text(&request["endTime"]) > "18:00",
        ("level", "near") => levels.is_some_and(|(own, other)| (own - other).abs() <= NEAR_LEVELS),
        _ => true,
    })
}
