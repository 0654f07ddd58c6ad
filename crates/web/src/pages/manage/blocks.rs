//! Blocks, closures and holidays.

use axum::{
    Router,
    routing::{get, post},
};
use deuce_runtime::digest;
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page,
    pages::requests::venue,
    roles::Manager,
    visit::{Visit, each, text},
};

pub fn routes() -> Router {
    Router::new()
        .route("/blocks", get(blocks))
        .route("/blocks/new", get(new_block).post(add))
        .route("/blocks/{id}/remove", post(remove))
}

async fn blocks(Manager(visit): Manager) -> Page {
    let (blocks, courts) = (visit.in_club("/blocks"), visit.in_club("/courts"));
    let (blocks, courts) = try_join!(visit.page(&blocks, 40, json!({})), visit.items(&courts))?;
    visit.render("manage/blocks", json!({"blocks": blocks, "courts": courts}))
}

async fn new_block(Manager(visit): Manager) -> Page {
    visit.render("manage/new-block", json!({"venue": venue(&visit).await?}))
}

/// Shows the bookings in the way before anything is changed.
async fn add(Manager(mut visit): Manager) -> Page {
    let (block, path) = (details(&visit), visit.in_club("/blocks"));
    let shown = digest(&[block.to_string().as_bytes()]);
    if visit.form.get("confirmed") != Some(&shown) {
        let trial = visit.post(&format!("{path}?dryRun=true"), block.clone()).await?;
        if each(&trial["bookings"]).next().is_some() {
            visit.refused = json!({"action": visit.url, "values": visit.form.echo()});
            let page = json!({"venue": venue(&visit).await?, "affected": trial["bookings"], "kind": block["kind"], "shown": shown});
            return visit.render("manage/new-block", page);
        }
    }
    let block = visit.post(&path, block).await?;
    let day = visit.in_club(&format!("/schedule?date={}", text(&block["from"])));
    visit.done(&day, "It is on the schedule.")
}

fn details(visit: &Visit) -> Value {
    let mut block = visit.form.texts(&["kind", "title", "from", "to", "startTime", "endTime"]);
    for name in ["courtIds", "weekdays"] {
        block[name] = visit.form.all(name).into();
    }
    block
}

async fn remove(Manager(visit): Manager) -> Page {
    visit.delete(&visit.in_club(&format!("/blocks/{}", visit.id))).await?;
    visit.back("The courts can be booked again.")
}
