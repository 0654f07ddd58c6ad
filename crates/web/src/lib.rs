//! The web app. It is a client of the public API like any other: every page is made of answers
//! that the gateway gave to the visitor's own token, so it can show and do nothing more.

mod api;
mod assets;
mod browser;
mod fields;
mod front;
mod html;
mod money;
mod pages;
mod roles;
mod session;
mod visit;

use std::sync::Arc;

use axum::{Router, routing::get};
use deuce_runtime::{Clock, http::Problem};

/// A page fails with the problem that the API reported, and [`front`] puts it into words.
type Result<T, E = Failure> = std::result::Result<T, E>;
type Page = Result<axum::response::Response>;

#[derive(Clone, Debug)]
pub struct Failure(Box<Problem>);

struct Site {
    gateway: Router,
    pages: Router,
    templates: minijinja::Environment<'static>,
    clock: Clock,
    public_url: Option<String>,
}

/// Serves the pages, and leaves everything else to the gateway.
pub fn in_front_of(gateway: Router, clock: Clock, public_url: Option<String>) -> Router {
    let site =
        Site { gateway, pages: pages::routes(), templates: html::templates(), clock, public_url };
    Router::new()
        .route("/assets/{name}", get(assets::serve))
        .fallback(front::answer)
        .with_state(Arc::new(site))
}
