//! A member's own details, level and favourite partners.

use axum::{
    Router,
    routing::{get, post},
};
use futures::try_join;
use serde_json::json;

use super::entry::sign_in_as;
use crate::{
    Page,
    roles::{Player, SignedIn},
    visit::Visit,
};

pub fn routes() -> Router {
    Router::new()
        .route("/profile", get(profile).post(edit))
        .route("/profile/password", post(change_password))
        .route("/profile/erase", post(erase))
        .route("/profile/level", get(level).post(answer))
        .route("/profile/favourites", get(favourites).post(set_favourites))
}

async fn profile(SignedIn(visit): SignedIn) -> Page {
    visit.render("play/profile", json!({}))
}

async fn edit(SignedIn(visit): SignedIn) -> Page {
    let details = visit.form.texts(&["name", "email", "userName", "birthDate"]);
    visit.patch(&own(&visit), details).await?;
    visit.back("Your details are saved.")
}

/// That ends every session, so this browser signs in again.
async fn change_password(SignedIn(mut visit): SignedIn) -> Page {
    let me = visit.patch(&own(&visit), visit.form.texts(&["currentPassword", "password"])).await?;
    sign_in_as(&mut visit, &me).await?;
    visit.back("Your password is changed. Other devices have to sign in again.")
}

async fn erase(SignedIn(mut visit): SignedIn) -> Page {
    visit.delete(&own(&visit)).await?;
    visit.sign_out().await?;
    visit.done("/sign-in", "Your account is erased.")
}

async fn level(Player(visit): Player) -> Page {
    visit.render("play/level", visit.get(&visit.in_club("/questionnaire")).await?)
}

async fn answer(Player(visit): Player) -> Page {
    let chosen = visit.form.pairs().filter(|(name, _)| name.starts_with("answer"));
    let answers: Vec<usize> = chosen.filter_map(|(_, index)| index.parse().ok()).collect();
    let me = visit.put(&format!("{}/answers", own(&visit)), json!({"answers": answers})).await?;
    visit.done("/", &format!("Your level is {}.", me["level"]))
}

async fn favourites(Player(visit): Player) -> Page {
    let mentions = json!({"players": visit.me["favourites"]});
    let (people, found) = try_join!(visit.people([&mentions]), visit.search_members())?;
    visit.render("play/favourites", json!({"people": people, "found": found}))
}

async fn set_favourites(Player(visit): Player) -> Page {
    visit.patch(&own(&visit), json!({"favourites": visit.form.all("player")})).await?;
    visit.done("/profile/favourites", "Your favourites are saved.")
}

fn own(visit: &Visit) -> String {
    format!("/members/{}", visit.my_id())
}
