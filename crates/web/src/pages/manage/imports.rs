//! Importing a member list. Nothing is kept between the preview and the import, so the browser
//! sends the file each time.

use axum::{
    Router,
    http::Method,
    routing::{get, post},
};
use deuce_runtime::digest;
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::{Upload, invalid, with_query},
    roles::Manager,
    visit::{Visit, redirect, text},
};

pub fn routes() -> Router {
    Router::new()
        .route(
            "/imports",
            get(|Manager(visit)| show(visit, json!({}))).post(|Manager(visit)| preview(visit)),
        )
        .route("/imports/start", post(start))
        .route("/imports/{id}", get(progress))
}

async fn show(visit: Visit, mut page: Value) -> Page {
    page["imports"] =
        visit.find(&visit.in_club("/imports"), json!({"limit": 10})).await?["items"].take();
    visit.render("manage/imports", page)
}

async fn preview(mut visit: Visit) -> Page {
    let is_same_file = was_previewed(&visit)?;
    // What was said about one file's columns must not be applied to another's.
    let (options, said) =
        if is_same_file { (options(&visit), visit.form.echo()) } else { Default::default() };
    let preview = send(&visit, "/import-previews", options).await?;
    let page = json!({"preview": preview, "said": said, "seen": digest(&[&file(&visit)?.bytes])});
    visit.url = visit.in_club("/imports");
    show(visit, page).await
}

async fn start(Manager(visit): Manager) -> Page {
    if !was_previewed(&visit)? {
        return preview(visit).await;
    }
    let import = send(&visit, "/imports", options(&visit)).await?;
    redirect(&visit.in_club(&format!("/imports/{}", text(&import["importId"]))))
}

async fn progress(Manager(visit): Manager) -> Page {
    let (import, history) =
        (format!("/imports/{}", visit.id), format!("/imports/{}/history", visit.id));
    let (import, faults) =
        try_join!(visit.get(&import), visit.page(&history, 50, json!({"result": "FAILED"})))?;
    visit.render("manage/import", json!({"task": import, "faults": faults}))
}

async fn send(visit: &Visit, rest: &str, options: Value) -> Result<Value> {
    visit
        .upload(
            Method::POST,
            &with_query(&visit.in_club(rest), options),
            vec![],
            Some(file(visit)?),
        )
        .await
}

fn options(visit: &Visit) -> Value {
    let mut options = visit.form.texts(&["dateOrder", "decimalMark", "headerRow", "sheet"]);
    let told = visit.form.pairs().filter(|(_, field)| !field.is_empty());
    options["columns"] =
        told.filter_map(|(name, field)| Some((name.strip_prefix("column-")?, field))).collect();
    options
}

fn was_previewed(visit: &Visit) -> Result<bool> {
    Ok(visit.form.get("seen") == Some(&digest(&[&file(visit)?.bytes])))
}

fn file(visit: &Visit) -> Result<&Upload> {
    Ok(visit.form.file.as_ref().ok_or_else(|| invalid("file", "choose the spreadsheet"))?)
}
