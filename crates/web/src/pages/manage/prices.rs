//! The price table: a guest fee and a list of rates.

use axum::{
    Router,
    routing::{get, post},
};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::digest;
use futures::try_join;
use serde_json::Value;

use super::courts::facility;
use crate::{Page, fields::invalid, roles::Manager, visit::Visit};

pub fn routes() -> Router {
    Router::new()
        .route("/prices", get(prices).post(set_guest_fee))
        .route("/rates", post(add_rate))
        .route("/rates/remove", post(remove_rate))
}

async fn prices(Manager(visit): Manager) -> Page {
    let path = visit.in_club("/prices");
    let (mut page, prices) = try_join!(facility(&visit), visit.get(&path))?;
    (page["seen"], page["prices"]) = (fingerprint(&prices).into(), prices);
    visit.render("manage/prices", page)
}

async fn set_guest_fee(Manager(visit): Manager) -> Page {
    let fee = visit.form.money("guestFee", &visit.unit())?.unwrap_or(0);
    change(&visit, "The guest fee is saved.", |guest_fee, _| *guest_fee = fee.into()).await
}

async fn add_rate(Manager(visit): Manager) -> Page {
    let form = &visit.form;
    let mut rate = form.texts(&["categoryId", "startTime", "endTime", "plan"]);
    (rate["courtIds"], rate["weekdays"]) =
        (form.all("courtIds").into(), form.all("weekdays").into());
    rate["pricePerHour"] = form.money("pricePerHour", &visit.unit())?.into();
    // The first rate that fits applies, and a new one is meant to.
    change(&visit, "The rate is added.", |_, rates| rates.insert(0, rate)).await
}

async fn remove_rate(Manager(visit): Manager) -> Page {
    let index: usize =
        visit.form.parsed("index")?.ok_or_else(|| invalid("index", "this is needed"))?;
    let remove = |_: &mut Value, rates: &mut Vec<Value>| {
        drop((index < rates.len()).then(|| rates.remove(index)))
    };
    change(&visit, "The rate is removed.", remove).await
}

/// Changes only the table that the manager saw, so a double tap cannot remove a second rate.
async fn change(
    visit: &Visit,
    message: &str,
    edit: impl FnOnce(&mut Value, &mut Vec<Value>),
) -> Page {
    let mut prices = visit.get(&visit.in_club("/prices")).await?;
    ensure(visit.form.get("seen") == Some(&fingerprint(&prices)), || {
        Refusal::stale("stale_version", "the prices have changed meanwhile; this is how they stand")
    })?;
    let mut rates = prices["rates"].as_array().cloned().unwrap_or_default();
    edit(&mut prices["guestFee"], &mut rates);
    prices["rates"] = rates.into();
    visit.put(&visit.in_club("/prices"), prices).await?;
    visit.back(message)
}

fn fingerprint(prices: &Value) -> String {
    digest(&[prices.to_string().as_bytes()])
}
