//! Booking a court or waiting for one, and a player's own games.

use axum::{
    Router,
    routing::{get, post},
};
use deuce_contracts::{Day, TimeOfDay};
use futures::try_join;
use serde_json::{Value, json};

use super::requests::venue;
use crate::{
    Page, Result,
    fields::{Fields, invalid},
    roles::{Player, SignedIn, no_such_page},
    visit::{Visit, each, redirect, text},
};

const DAYS_OF_HISTORY: i16 = 30;

pub fn routes() -> Router {
    Router::new()
        .route("/book", get(book_page).post(book))
        .route("/waiting-list", post(wait))
        .route("/waiting-list/{id}/leave", post(stop_waiting))
        .route("/games", get(games))
        .route("/games/{id}", get(game))
        .route("/games/{id}/cancel", post(cancel))
}

async fn book_page(Player(visit): Player) -> Page {
    let (venue, found) = try_join!(venue(&visit), visit.search_members())?;
    let usual = venue["usualMinutes"].as_u64().unwrap_or_default() as u16;
    let minutes = visit.query.parsed("minutes")?.unwrap_or(usual);
    let wish = wish(&visit.query, minutes)?;
    let (quote, people) =
        try_join!(quote(&visit, "/bookings/quote", wish.clone()), visit.people([&wish]))?;
    let page = json!({"venue": venue, "wish": wish, "minutes": minutes, "quote": quote, "people": people, "found": found});
    visit.render("play/book", page)
}

fn wish(fields: &Fields, minutes: u16) -> Result<Value> {
    let date: Day = fields.parsed("date")?.ok_or_else(no_such_page)?;
    let start: TimeOfDay = fields.parsed("start")?.ok_or_else(no_such_page)?;
    Ok(json!({
        "date": date,
        "startTime": start,
        "endTime": start.plus_minutes(minutes).unwrap_or(TimeOfDay::END_OF_DAY),
        "courtId": fields.get("court"),
        "players": fields.all("player"),
        "guests": fields.number("guests")?,
    }))
}

fn posted_wish(form: &Fields) -> Result<Value> {
    wish(form, form.parsed("minutes")?.ok_or_else(|| invalid("minutes", "this is needed"))?)
}

/// With what the visitor has `available` to pay it. A wish that is refused outright is shown like
/// one for which no court is free.
pub async fn quote(visit: &Visit, path: &str, wish: Value) -> Result<Value> {
    match visit.post(path, wish).await {
        Err(refused) if refused.0.status == 422 => {
            Ok(json!({"reason": refused.0.code, "reasonDetail": refused.0.detail}))
        }
        Ok(mut quote) if quote["share"].as_i64() > Some(0) => {
            let wallet = visit.get(&format!("/wallets/{}", visit.my_id())).await;
            quote["available"] = json!(wallet.ok().map(|mut wallet| wallet["available"].take()));
            Ok(quote)
        }
        quote => quote,
    }
}

async fn book(Player(visit): Player) -> Page {
    let booking = visit.post("/bookings", posted_wish(&visit.form)?).await?;
    redirect(&format!("/games/{}", text(&booking["bookingId"])))
}

async fn wait(Player(visit): Player) -> Page {
    let mut wish = posted_wish(&visit.form)?;
    if visit.form.is_ticked("anyCourt") {
        wish["courtId"] = Value::Null;
    }
    visit.post("/waiting-list", wish).await?;
    visit.done("/games", "You are on the waiting list.")
}

async fn stop_waiting(Player(visit): Player) -> Page {
    visit.delete(&format!("/waiting-list/{}", visit.id)).await?;
    visit.back("You have left the waiting list.")
}

async fn games(Player(visit): Player) -> Page {
    let (today, shown) = (visit.today(), visit.query.get("show"));
    let earlier = today.plus_days(-DAYS_OF_HISTORY);
    let query = match shown {
        Some("played") => json!({"state": "CONFIRMED", "from": earlier, "to": today.plus_days(-1)}),
        Some("cancelled") => json!({"state": "CANCELLED", "from": earlier}),
        _ => json!({"state": "CONFIRMED", "from": today}),
    };
    let own = json!({"mine": true, "from": today, "state": "OPEN", "limit": 25});
    let (bookings, requests, waiting) = try_join!(
        visit.page("/bookings", 40, query),
        visit.find("/partner-requests", own),
        visit.find("/waiting-list", json!({"limit": 20})),
    )?;
    let people = visit.people(each(&bookings["items"]).chain(each(&requests["items"]))).await?;
    let page = json!({"bookings": bookings, "requests": requests["items"], "waiting": waiting["items"], "people": people});
    visit.render("play/games", page)
}

/// Also for managers, so the club is the booking's.
async fn game(SignedIn(mut visit): SignedIn) -> Page {
    let booking = visit.get(&format!("/bookings/{}", visit.id)).await?;
    if booking["clubId"] != visit.club["clubId"] {
        visit.club = visit.get(&format!("/clubs/{}", text(&booking["clubId"]))).await?;
    }
    let rules = visit.in_club("/rules");
    let (people, rules) = try_join!(visit.people([&booking]), visit.get(&rules))?;
    visit.render("play/game", json!({"booking": booking, "people": people, "rules": rules}))
}

async fn cancel(SignedIn(visit): SignedIn) -> Page {
    visit.act(&format!("/bookings/{}/cancel", visit.id)).await?;
    visit.back("The game is cancelled.")
}
