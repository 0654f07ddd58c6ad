//! Courts, their hours and their categories.

use axum::{
    Router,
    routing::{get, post},
};
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    html::WEEKDAYS,
    roles::{Manager, no_such_page},
    visit::{Visit, each},
};

pub fn routes() -> Router {
    Router::new()
        .route("/courts", get(courts))
        .route("/courts/new", get(new_court).post(add))
        .route("/courts/{id}", get(court).post(replace))
        .route("/courts/{id}/remove", post(remove))
        .route("/categories", post(add_category))
        .route("/categories/{id}/remove", post(remove_category))
}

/// The club's courts and categories.
pub async fn facility(visit: &Visit) -> Result<Value> {
    let (courts, categories) = (visit.in_club("/courts"), visit.in_club("/court-categories"));
    let (courts, categories) = try_join!(visit.items(&courts), visit.items(&categories))?;
    Ok(json!({"courts": courts, "categories": categories}))
}

async fn courts(Manager(visit): Manager) -> Page {
    visit.render("manage/courts", facility(&visit).await?)
}

async fn new_court(Manager(visit): Manager) -> Page {
    visit.render("manage/court", facility(&visit).await?)
}

async fn court(Manager(visit): Manager) -> Page {
    let mut page = facility(&visit).await?;
    let court = each(&page["courts"]).find(|court| court["courtId"] == json!(visit.id));
    page["court"] = court.ok_or_else(no_such_page)?.clone();
    visit.render("manage/court", page)
}

async fn add(Manager(visit): Manager) -> Page {
    visit.post(&visit.in_club("/courts"), details(&visit)?).await?;
    visit.done(&visit.in_club("/courts"), "The court is added.")
}

async fn replace(Manager(visit): Manager) -> Page {
    visit.put(&visit.in_club(&format!("/courts/{}", visit.id)), details(&visit)?).await?;
    visit.done(&visit.in_club("/courts"), "The court is saved.")
}

async fn remove(Manager(visit): Manager) -> Page {
    visit.delete(&visit.in_club(&format!("/courts/{}", visit.id))).await?;
    visit.done(&visit.in_club("/courts"), "The court is removed.")
}

fn details(visit: &Visit) -> Result<Value> {
    let form = &visit.form;
    let mut court = form.texts(&["name", "opens", "closes", "categoryId", "externalId"]);
    court["pricePerHour"] = form.money("pricePerHour", &visit.unit())?.unwrap_or(0).into();
    let differing = WEEKDAYS.into_iter().filter_map(|day| {
        let [opens, closes] = ["opens", "closes"].map(|end| form.get(&format!("{day}-{end}")));
        let hours =
            json!({"opens": opens.or(form.get("opens")), "closes": closes.or(form.get("closes"))});
        match form.is_ticked(&format!("{day}-closed")) {
            true => Some((day, Value::Null)),
            false => opens.or(closes).map(|_| (day, hours)),
        }
    });
    court["hours"] = differing.collect();
    Ok(court)
}

async fn add_category(Manager(visit): Manager) -> Page {
    let mut category = visit.form.texts(&["name", "surface"]);
    category["indoor"] = visit.form.is_ticked("indoor").into();
    visit.post(&visit.in_club("/court-categories"), category).await?;
    visit.back("The category is added.")
}

async fn remove_category(Manager(visit): Manager) -> Page {
    visit.delete(&visit.in_club(&format!("/court-categories/{}", visit.id))).await?;
    visit.back("The category is removed.")
}
