//! Made-up clubs and members.

use std::ops::Deref;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Client;

pub const OPERATOR_EMAIL: &str = "operator@example.org";
pub const PASSWORD: &str = "not a real password";
pub const ZONE: &str = "Europe/Berlin";

/// A JSON string's text.
#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected a string, not {value}")).to_owned()
}

/// The date so many days from now, in the clubs' zone.
pub fn day(ahead: i32) -> String {
    let today = Timestamp::now().in_tz(ZONE).expect("a known zone").date();
    today.saturating_add(ahead.days()).to_string()
}

/// The body of a request or a booking.
pub fn window(date: &str, start: &str, end: &str) -> Value {
    json!({"date": date, "startTime": start, "endTime": end})
}

/// A member who is signed in.
#[derive(Clone)]
pub struct Player {
    pub id: String,
    pub email: String,
    pub client: Client,
}

impl Deref for Player {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

#[derive(Clone)]
pub struct Club {
    pub id: String,
    pub operator: Client,
}

impl Club {
    /// A new club, with no courts and no members.
    pub async fn found(operator: &Client) -> Self {
        Self::found_with(operator, json!({})).await
    }

    pub async fn found_with(operator: &Client, fields: Value) -> Self {
        let club =
            merged(json!({"name": "Example Club", "timeZone": ZONE, "currency": "EUR"}), fields);
        Self {
            id: text(&operator.post("/clubs", club).await.expect(201)["clubId"]),
            operator: operator.clone(),
        }
    }

    /// `/clubs/{id}` and then `rest`.
    pub fn path(&self, rest: &str) -> String {
        format!("/clubs/{}{rest}", self.id)
    }

    pub async fn player(&self) -> Player {
        self.player_with(json!({})).await
    }

    pub async fn manager(&self) -> Player {
        self.player_with(json!({"role": "manager"})).await
    }

    pub async fn players(&self, count: usize) -> Vec<Player> {
        let mut players = vec![];
        for _ in 0..count {
            players.push(self.player().await);
        }
        players
    }

    pub async fn player_with(&self, fields: Value) -> Player {
        let email = format!("{}@example.org", Uuid::new_v4());
        let member =
            merged(json!({"name": "Ada Example", "email": email, "password": PASSWORD}), fields);
        let (email, password) = (text(&member["email"]), text(&member["password"]));
        let id =
            text(&self.operator.post(self.path("/members"), member).await.expect(201)["memberId"]);
        Player { id, client: self.operator.signed_in(&email, &password).await, email }
    }

    /// Adds a court that is open all day, and returns its id.
    pub async fn court(&self, price_per_hour: i64) -> String {
        self.court_with(json!({"pricePerHour": price_per_hour})).await
    }

    pub async fn court_with(&self, fields: Value) -> String {
        let name = format!("Court {}", &Uuid::new_v4().to_string()[..8]);
        let court = merged(json!({"name": name, "opens": "00:00", "closes": "24:00"}), fields);
        text(&self.operator.post(self.path("/courts"), court).await.expect(201)["courtId"])
    }

    pub async fn credit(&self, player: &Player, amount: i64) {
        self.operator
            .post(format!("/wallets/{}/credits", player.id), json!({"amount": amount}))
            .await
            .expect(201);
    }
}

fn merged(mut defaults: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().expect("fields are an object") {
        defaults[name] = value.clone();
    }
    defaults
}
