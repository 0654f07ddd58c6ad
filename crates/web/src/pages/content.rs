//! News and documents, for those who read them and for those who write them.

use axum::{
    Router,
    http::Method,
    routing::{get, post},
};
use serde_json::json;

use crate::{
    Page, Result,
    roles::{Manager, Player, SignedIn},
    visit::Visit,
};

pub fn routes() -> Router {
    let of_a_club = Router::new()
        .route("/news", get(|Manager(visit)| list(visit, "manage", "/news", 30)))
        .route("/news/new", get(new_story).post(|Manager(visit)| add(visit, "/news")))
        .route("/news/{id}", get(|Manager(visit)| story(visit, "manage/story")).post(edit))
        .route("/news/{id}/remove", post(|Manager(visit)| remove(visit, "/news")))
        .route("/documents", get(|Manager(visit)| list(visit, "manage", "/documents", 30)))
        .route("/documents", post(|Manager(visit)| add(visit, "/documents")))
        .route("/documents/{id}/remove", post(|Manager(visit)| remove(visit, "/documents")));
    Router::new()
        .route("/news", get(|Player(visit)| list(visit, "play", "/news", 10)))
        .route("/news/{id}", get(|Player(visit)| story(visit, "play/story")))
        .route("/documents", get(|Player(visit)| list(visit, "play", "/documents", 50)))
        .route("/files/{id}", get(file))
        .nest("/clubs/{club}", of_a_club)
}

async fn list(visit: Visit, area: &str, collection: &str, limit: usize) -> Page {
    let list = visit.page(&visit.in_club(collection), limit, json!({})).await?;
    visit.render(&format!("{area}{collection}"), json!({"list": list}))
}

async fn story(visit: Visit, template: &str) -> Page {
    visit.render(template, json!({"item": visit.get(&path(&visit)).await?}))
}

async fn file(SignedIn(visit): SignedIn) -> Page {
    visit.relay(&format!("{}/file", path(&visit))).await
}

async fn new_story(Manager(visit): Manager) -> Page {
    visit.render("manage/story", json!({}))
}

async fn add(visit: Visit, collection: &str) -> Page {
    save(&visit, Method::POST, &visit.in_club(collection)).await?;
    visit.done(&visit.in_club(collection), "It is published.")
}

async fn edit(Manager(visit): Manager) -> Page {
    save(&visit, Method::PATCH, &path(&visit)).await?;
    visit.done(&visit.in_club("/news"), "It is saved.")
}

async fn save(visit: &Visit, method: Method, path: &str) -> Result<()> {
    let fields = visit.form.pairs().filter(|(name, _)| ["title", "body"].contains(name));
    visit.upload(method, path, fields.collect(), visit.form.file.as_ref()).await.map(drop)
}

async fn remove(visit: Visit, collection: &str) -> Page {
    visit.delete(&path(&visit)).await?;
    visit.done(&visit.in_club(collection), "It is deleted.")
}

fn path(visit: &Visit) -> String {
    format!("/content/{}", visit.id)
}
