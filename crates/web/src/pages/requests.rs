//! Posting a partner request, and answering one.

use std::collections::BTreeSet;

use axum::{
    Router,
    routing::{get, post},
};
use deuce_contracts::{TimeOfDay, court::Rules};
use deuce_runtime::Error;
use futures::try_join;
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::with_query,
    roles::Player,
    visit::{Visit, each, redirect, text},
};

const USUAL_MINUTES: u16 = 60;

pub fn routes() -> Router {
    Router::new()
        .route("/requests/new", get(new_request).post(post_request))
        .route("/requests/{id}", get(request))
        .route("/requests/{id}/accept", post(accept))
        .route("/requests/{id}/move", post(change))
        .route("/requests/{id}/leave", post(leave))
        .route("/requests/{id}/cancel", post(cancel))
}

async fn new_request(Player(visit): Player) -> Page {
    visit.render("play/new-request", json!({"venue": venue(&visit).await?}))
}

async fn post_request(Player(visit): Player) -> Page {
    let form = &visit.form;
    let mut request = form.texts(&["date", "startTime", "endTime"]);
    for name in ["durationMinutes", "players", "minLevel", "maxLevel"] {
        request[name] = form.number(name)?.into();
    }
    for name in ["autoMatch", "favouritesOnly"] {
        request[name] = form.is_ticked(name).into();
    }
    let request = visit.post("/partner-requests", request).await?;
    redirect(&format!("/requests/{}", text(&request["partnerRequestId"])))
}

async fn request(Player(visit): Player) -> Page {
    let (request, venue) = try_join!(async { visit.get(&path(&visit, "")).await }, venue(&visit))?;
    let is_playing =
        each(&request["partners"]).chain([&request["owner"]]).any(|id| id == visit.my_id());
    let quote = async {
        match request["state"] == "OPEN" && !is_playing {
            true => quote(&visit, &request, &venue["rules"]).await,
            false => Ok(Value::Null),
        }
    };
    let (people, quote) = try_join!(visit.people([&request]), quote)?;
    let page = json!({"request": request, "venue": venue, "people": people, "quote": quote, "playing": is_playing});
    visit.render("play/request", page)
}

/// The earliest game from the start that the visitor has picked, and their share of it.
async fn quote(visit: &Visit, request: &Value, rules: &Value) -> Result<Value> {
    let (today, now) = visit.now();
    let earliest = visit.query.parsed::<TimeOfDay>("start")?.map(|time| time.to_string());
    let mut start = earliest.unwrap_or_default().max(text(&request["startTime"]).to_owned());
    if request["date"] == json!(today) {
        let grid = rules["slotMinutes"].as_u64().unwrap_or(1);
        let next = TimeOfDay::from_minutes((now.minutes() + 1).next_multiple_of(grid as u16));
        start = start.max(next.unwrap_or(now).to_string());
    }
    let wish = json!({
        "date": request["date"],
        "startTime": start,
        "endTime": request["endTime"],
        "durationMinutes": request["durationMinutes"],
        "players": request["partners"],
    });
    let seats = json!({"owner": request["owner"], "seats": request["players"]});
    super::bookings::quote(visit, &with_query("/bookings/quote", seats), wish).await
}

async fn accept(Player(visit): Player) -> Page {
    visit.post(&path(&visit, "/accept"), visit.form.texts(&["startTime", "endTime"])).await?;
    redirect(&format!("/requests/{}", visit.id))
}

async fn change(Player(visit): Player) -> Page {
    visit.patch(&path(&visit, ""), visit.form.texts(&["date", "startTime", "endTime"])).await?;
    redirect(&format!("/requests/{}", visit.id))
}

async fn leave(Player(visit): Player) -> Page {
    visit.act(&path(&visit, "/leave")).await?;
    visit.back("You have given up your place.")
}

async fn cancel(Player(visit): Player) -> Page {
    visit.act(&path(&visit, "/cancel")).await?;
    visit.back("The request is cancelled.")
}

fn path(visit: &Visit, rest: &str) -> String {
    format!("/partner-requests/{}{rest}", visit.id)
}

/// The club's rules and courts, and the earliest and the latest time at which any is open.
pub async fn venue(visit: &Visit) -> Result<Value> {
    let (rules, courts) = (visit.in_club("/rules"), visit.in_club("/courts"));
    let (rules, courts) = try_join!(visit.get(&rules), visit.items(&courts))?;
    let hours = each(&courts).flat_map(|court| {
        court["hours"].as_object().into_iter().flat_map(|days| days.values()).chain([court])
    });
    let opens = hours.clone().filter_map(|hours| hours["opens"].as_str()).min();
    let closes = hours.filter_map(|hours| hours["closes"].as_str()).max();
    let (opens, closes) = (opens.unwrap_or("00:00"), closes.unwrap_or("24:00"));
    let lengths = lengths(serde_json::from_value(rules.clone()).map_err(Error::from)?);
    let usual = lengths.iter().min_by_key(|minutes| minutes.abs_diff(USUAL_MINUTES));
    Ok(
        json!({"rules": rules, "courts": courts, "opens": opens, "closes": closes, "lengths": lengths, "usualMinutes": usual}),
    )
}

/// The lengths of a game that are worth offering, of those that the rules allow.
fn lengths(rules: Rules) -> Vec<u16> {
    let shortest = rules.min_duration_minutes.unwrap_or(1).next_multiple_of(rules.slot_minutes);
    let longest = rules.max_duration_minutes.unwrap_or(shortest.max(180));
    let on_the_grid = |minutes: u16| minutes.next_multiple_of(rules.slot_minutes);
    let wanted = [30, 45, 60, 90, 120, 180].map(on_the_grid);
    let allowed =
        |minutes: u16| minutes.clamp(shortest, longest / rules.slot_minutes * rules.slot_minutes);
    Vec::from_iter(BTreeSet::from_iter(wanted.map(allowed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lengths_on_offer_keep_to_the_rules() {
        let rules = |slot_minutes, min_duration_minutes, max_duration_minutes| Rules {
            slot_minutes,
            min_duration_minutes,
            max_duration_minutes,
            ..Rules::default()
        };
        assert_eq!(lengths(rules(30, None, None)), [30, 60, 90, 120, 180]);
        assert_eq!(lengths(rules(45, None, Some(100))), [45, 90]);
        assert_eq!(lengths(rules(60, Some(200), None)), [240]);
        assert_eq!(lengths(rules(5, None, Some(20))), [20]);
    }
}
