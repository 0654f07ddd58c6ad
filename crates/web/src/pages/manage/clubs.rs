//! Picking a club, founding one, and its overview and settings.

use axum::{
    Router,
    routing::{get, post},
};
use deuce_kernel::ensure;
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::{Fields, invalid},
    money::Unit,
    roles::Manager,
    visit::{Visit, redirect, text},
};

const MOST_FIRST_COURTS: u8 = 40;
const DAYS_OF_USAGE: i16 = 28;

pub fn routes() -> Router {
    Router::new()
        .route("/clubs", get(clubs))
        .route("/clubs/new", get(new_club).post(found))
        .route("/clubs/{club}", get(overview))
        .route("/clubs/{club}/settings", get(settings).post(change))
        .route("/clubs/{club}/rules", post(change_rules))
        .route(
            "/clubs/{club}/lock",
            post(|Manager(visit)| act(visit, "/lock", "The club is locked.")),
        )
        .route(
            "/clubs/{club}/unlock",
            post(|Manager(visit)| act(visit, "/unlock", "The club is open again.")),
        )
}

async fn clubs(Manager(visit): Manager) -> Page {
    let clubs = visit.page("/clubs", 100, json!({})).await?;
    match clubs["items"].as_array().map(Vec::as_slice) {
        _ if visit.query.pairs().next().is_some() => {}
        Some([]) => return redirect("/clubs/new"),
        Some([only]) => return redirect(&format!("/clubs/{}", text(&only["clubId"]))),
        _ => {}
    }
    visit.render("manage/clubs", json!({"clubs": clubs}))
}

async fn new_club(Manager(visit): Manager) -> Page {
    visit.render("manage/new-club", json!({"clubs": visit.items("/clubs").await?}))
}

async fn found(Manager(mut visit): Manager) -> Page {
    let form = &visit.form;
    let count = form.parsed("courts")?.unwrap_or(0);
    ensure(count <= MOST_FIRST_COURTS, || {
        invalid("courts", &format!("at most {MOST_FIRST_COURTS} to begin with"))
    })?;
    ensure(form.get("opens") < form.get("closes"), || {
        invalid("closes", "has to be later than opening")
    })?;
    let unit = Unit::of(&form.get("currency").unwrap_or_default().to_uppercase());
    let mut court = form.texts(&["opens", "closes"]);
    court["pricePerHour"] = form.money("pricePerHour", &unit)?.unwrap_or(0).into();
    let rules = rules(form)?;

    let club = form.texts(&["name", "timeZone", "currency", "joinPolicy", "parentId"]);
    visit.club = visit.post("/clubs", club).await?;
    let furnish = async {
        for number in 1..=count {
            court["name"] = format!("Court {number}").into();
            // The query gives each call an idempotency key of its own.
            visit.post(&visit.in_club(&format!("/courts?number={number}")), court.clone()).await?;
        }
        visit.put(&visit.in_club("/rules"), rules).await
    };
    // The club exists by now, and showing the form again would invite a second one.
    let message = match furnish.await {
        Ok(_) => "Your club is ready.".to_owned(),
        Err(failure) => {
            format!("The club is founded, but check its courts and rules: {}.", failure.0.detail)
        }
    };
    visit.done(&visit.in_club(""), &message)
}

async fn overview(Manager(visit): Manager) -> Page {
    let today = visit.today();
    let [members, approvals, grid, usage] =
        ["/members", "/wallet-approvals", "/grid", "/court-usage"].map(|rest| visit.in_club(rest));
    let period = json!({"from": today.plus_days(1 - DAYS_OF_USAGE), "to": today});
    let (pending, some, approvals, grid, usage) = try_join!(
        visit.find(&members, json!({"state": "PENDING"})),
        visit.find(&members, json!({"limit": 2})),
        visit.get(&approvals),
        visit.find(&grid, json!({"date": today})),
        visit.find(&usage, period),
    )?;
    let page = json!({"pending": pending, "members": some["items"], "approvals": approvals, "grid": grid, "usage": usage["items"]});
    visit.render("manage/overview", page)
}

async fn settings(Manager(visit): Manager) -> Page {
    visit.render("manage/settings", json!({"rules": visit.get(&visit.in_club("/rules")).await?}))
}

async fn change(Manager(visit): Manager) -> Page {
    visit.patch(&visit.in_club(""), visit.form.texts(&["name", "timeZone", "joinPolicy"])).await?;
    visit.back("The club's details are saved.")
}

async fn change_rules(Manager(visit): Manager) -> Page {
    visit.put(&visit.in_club("/rules"), rules(&visit.form)?).await?;
    visit.back("The rules are saved.")
}

async fn act(visit: Visit, action: &str, message: &str) -> Page {
    visit.act(&visit.in_club(action)).await?;
    visit.back(message)
}

fn rules(form: &Fields) -> Result<Value> {
    let names = [
        "slotMinutes",
        "advanceDays",
        "cancelDeadlineHours",
        "maxActiveBookings",
        "minDurationMinutes",
        "maxDurationMinutes",
    ];
    names.into_iter().map(|name| Ok((name, form.number(name)?))).collect()
}
