//! The ways in: signing in, joining, codes, and the first start.

use axum::{
    Router,
    routing::{get, post},
};
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::local_path,
    roles::Anyone,
    visit::{Visit, redirect, text},
};

pub fn routes() -> Router {
    Router::new()
        .route("/sign-in", get(sign_in_page).post(sign_in))
        .route("/sign-out", post(sign_out))
        .route("/join/{id}", get(join_page).post(join))
        .route("/reset", get(reset_page).post(reset))
        .route("/redeem", get(redeem_page).post(redeem))
        .route("/setup", get(setup_page).post(set_up))
}

async fn sign_in_page(Anyone(visit): Anyone) -> Page {
    if visit.me.is_null() {
        return visit.render("entry/sign-in", json!({}));
    }
    redirect(visit.query.get("next").and_then(local_path).unwrap_or("/"))
}

async fn sign_in(Anyone(mut visit): Anyone) -> Page {
    let form = visit.form.texts(&["login", "password", "next"]);
    visit.sign_in(text(&form["login"]).trim(), text(&form["password"])).await?;
    redirect(local_path(text(&form["next"])).unwrap_or("/"))
}

async fn sign_out(Anyone(mut visit): Anyone) -> Page {
    visit.sign_out().await?;
    visit.done("/sign-in", "You are signed out.")
}

async fn join_page(Anyone(visit): Anyone) -> Page {
    let joining = visit.get(&format!("/clubs/{}/public", visit.id)).await?;
    visit.render("entry/join", json!({"joining": joining}))
}

async fn join(Anyone(mut visit): Anyone) -> Page {
    let mut registration = visit.form.texts(&["name", "email", "password"]);
    registration["clubId"] = json!(visit.id);
    let member = visit.post("/auth/register", registration).await?;
    if member["state"] == "PENDING" {
        return redirect(&format!("/join/{}?asked=1", visit.id));
    }
    sign_in_as(&mut visit, &member).await?;
    visit.done("/profile/level", "Welcome to the club!")
}

async fn reset_page(Anyone(visit): Anyone) -> Page {
    visit.render("entry/reset", json!({"mail": visit.get("/mail").await.ok()}))
}

async fn reset(Anyone(visit): Anyone) -> Page {
    visit.post("/auth/reset", visit.form.texts(&["login"])).await?;
    visit.done("/sign-in", "If that account has an e-mail address, a link is on its way.")
}

async fn redeem_page(Anyone(visit): Anyone) -> Page {
    visit.render("entry/redeem", json!({}))
}

async fn redeem(Anyone(mut visit): Anyone) -> Page {
    let redemption = visit.form.texts(&["code", "password", "userName"]);
    let member = visit.post("/auth/redeem", redemption).await?;
    sign_in_as(&mut visit, &member).await?;
    let login = member["email"].as_str().unwrap_or(text(&member["userName"]));
    visit.done("/", &format!("Your password is set. Next time, sign in as {login}."))
}

async fn setup_page(Anyone(visit): Anyone) -> Page {
    visit.render("entry/setup", json!({}))
}

async fn set_up(Anyone(mut visit): Anyone) -> Page {
    let operator = visit.form.texts(&["token", "name", "email", "password"]);
    let operator = visit.post("/auth/setup", operator).await?;
    sign_in_as(&mut visit, &operator).await?;
    redirect("/clubs/new")
}

/// With the password that was just chosen, and the user name: a family may share an address.
pub async fn sign_in_as(visit: &mut Visit, member: &Value) -> Result<()> {
    let password = visit.form.get("password").unwrap_or_default().to_owned();
    visit.sign_in(text(&member["userName"]), &password).await
}
