//! A member's notifications, their choice of them, and their calendar feed.

use axum::{
    Router,
    routing::{get, post},
};
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page,
    roles::Player,
    visit::{Visit, redirect},
};

const SETTINGS: &str = "/notifications/settings";
const PREFERENCES: &str = "/notifications/preferences";

pub fn routes() -> Router {
    Router::new()
        .route("/notifications", get(notifications).post(mark_read))
        .route(SETTINGS, get(|Player(visit)| settings(visit, Value::Null)).post(choose))
        .route("/calendar", post(open_feed))
        .route("/calendar/revoke", post(revoke_feed))
}

async fn notifications(Player(visit): Player) -> Page {
    let list = visit.page("/notifications", 30, json!({})).await?;
    visit.render("play/notifications", json!({"list": list}))
}

async fn mark_read(Player(visit): Player) -> Page {
    visit.act("/notifications/read").await?;
    redirect("/notifications")
}

async fn settings(visit: Visit, new_feed: Value) -> Page {
    let (chosen, mail, feed) =
        try_join!(visit.get(PREFERENCES), visit.get("/mail"), visit.get("/calendar-feed"))?;
    let page = json!({"chosen": chosen, "mail": mail, "feed": feed, "newFeed": new_feed});
    visit.render("play/notification-settings", page)
}

/// A box that is not ticked is not sent, so the form lists the kinds and channels that it showed.
async fn choose(Player(visit): Player) -> Page {
    let form = &visit.form;
    let ticked = |channel| -> Value {
        form.all("kind").into_iter().map(|kind| (kind, form.all(channel).contains(&kind))).collect()
    };
    let channels = ["inApp", "mail"].into_iter().filter(|it| form.all("channel").contains(it));
    visit.put(PREFERENCES, channels.map(|channel| (channel, ticked(channel))).collect()).await?;
    visit.back("Your choices are saved.")
}

/// The address is known only now, so this answers with the page itself.
async fn open_feed(Player(visit): Player) -> Page {
    let feed = visit.act("/calendar-feed").await?;
    settings(Visit { url: SETTINGS.to_owned(), ..visit }, feed).await
}

async fn revoke_feed(Player(visit): Player) -> Page {
    visit.delete("/calendar-feed").await?;
    visit.back("The calendar's address no longer works.")
}
