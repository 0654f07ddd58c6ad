//! One function for each page and for each form.

mod board;
mod bookings;
mod content;
mod entry;
mod grid;
mod manage;
mod notifications;
mod operator;
mod profile;
mod requests;
mod wallet;

use axum::{Router, routing::get};

use crate::{
    Page,
    roles::{SignedIn, no_such_page},
};

pub fn routes() -> Router {
    let areas = [
        board::routes(),
        bookings::routes(),
        content::routes(),
        entry::routes(),
        grid::routes(),
        manage::routes(),
        notifications::routes(),
        operator::routes(),
        profile::routes(),
        requests::routes(),
        wallet::routes(),
    ];
    let missing = || async { no_such_page() };
    let pages = areas.into_iter().fold(Router::new().route("/live", get(live)), Router::merge);
    pages.fallback(missing).method_not_allowed_fallback(missing)
}

/// The API's server-sent events, for a browser, which cannot add a token to that request.
async fn live(SignedIn(visit): SignedIn) -> Page {
    visit.relay("/events").await
}
