//! One request for a page, and the ways to answer it.

use std::sync::Arc;

use axum::response::{Html, IntoResponse, Redirect};
use deuce_contracts::{Day, TimeOfDay, Zone};
use deuce_runtime::{Error, random_secret};
use minijinja::value::{Serde, merge_maps};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    Failure, Page, Site,
    browser::Browser,
    fields::{Fields, local_path},
    money::Unit,
};

const FLASH_COOKIE: &str = "flash";

#[derive(Clone)]
pub struct Visit {
    pub site: Arc<Site>,
    pub browser: Arc<Browser>,
    /// The path and query.
    pub url: String,
    pub query: Fields,
    /// Empty unless a form was posted, and its token was right.
    pub form: Fields,
    pub access_token: Option<String>,
    /// Null unless signed in.
    pub me: Value,
    /// The club in the path, or else the visitor's own.
    pub club: Value,
    /// How many notifications are unread, if that is known.
    pub unread: Option<u64>,
    /// The `{id}` in the path.
    pub id: Uuid,
    /// The form that was just refused, when its page is shown again.
    pub refused: Value,
}

impl Visit {
    pub fn my_id(&self) -> &str {
        text(&self.me["memberId"])
    }

    /// `/clubs/{id}` and then `rest`: the API and the manager's pages both have such paths.
    pub fn in_club(&self, rest: &str) -> String {
        format!("/clubs/{}{rest}", text(&self.club["clubId"]))
    }

    pub fn unit(&self) -> Unit {
        Unit::of(text(&self.club["currency"]))
    }

    /// The date and time in the club.
    pub fn now(&self) -> (Day, TimeOfDay) {
        zone(self.club["timeZone"].as_str()).wall_clock(self.site.clock.now())
    }

    pub fn today(&self) -> Day {
        self.now().0
    }

    pub fn render(&self, template: &str, page: Value) -> Page {
        let (path, (today, now)) = (self.url.split('?').next(), self.now());
        let frame = json!({
            "me": self.me,
            "club": self.club,
            "url": self.url,
            "path": path,
            "origin": self.browser.origin,
            "query": self.query.pairs().collect::<Value>(),
            "today": today,
            "now": now,
            "refused": self.refused,
            "flash": (!self.browser.is_refreshing()).then(|| self.browser.forget(FLASH_COOKIE)),
        "unread": self.unread,
            "formToken": self.browser.form_token(),
            "formKey": random_secret()[..16],
        });
        let values = merge_maps([frame, page].map(|map| minijinja::Value::from(Serde(map))));
        let template = self.site.templates.get_template(&format!("{template}.html"));
        let html = template.and_then(|template| template.render(values));
        Ok(Html(html.map_err(|error| Failure::from(Error::internal(error)))?).into_response())
    }

    /// Goes to another page, which shows the message once.
    pub fn done(&self, to: &str, message: &str) -> Page {
        self.browser.remember(FLASH_COOKIE, message, 60);
        redirect(to)
    }

    /// Goes back to the page that had the form.
    pub fn back(&self, message: &str) -> Page {
        self.done(self.form_page().unwrap_or("/"), message)
    }

    pub fn form_page(&self) -> Option<&str> {
        self.form.get("_page").and_then(local_path)
    }
}

pub fn redirect(to: &str) -> Page {
    Ok(Redirect::to(to).into_response())
}

/// Empty unless the value is a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty unless the value is an array.
pub fn each(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

/// UTC where there is no club.
pub fn zone(name: Option<&str>) -> Zone {
    name.and_then(|name| name.parse().ok()).unwrap_or_else(|| "UTC".parse().expect("a known zone"))
}
