mod calendar;
mod content;
mod invitations;
mod mail;
mod mail_server;
mod notifications;

use deuce_testkit::{Player, text, window};
use serde_json::json;

/// Books an hour for the players, and returns the booking's id.
async fn book(players: &[&Player], date: &str, hour: u8) -> String {
    let mut wish = window(date, &format!("{hour:02}:00"), &format!("{:02}:00", hour + 1));
    wish["players"] = json!(players[1..].iter().map(|player| &player.id).collect::<Vec<_>>());
    let booking = players[0].post("/bookings", wish).wait().await.expect(201);
    assert_eq!(booking["state"], "CONFIRMED", "{booking}");
    text(&booking["bookingId"])
}

async fn cancel(caller: &deuce_testkit::Client, booking: &str) {
    caller.act(format!("/bookings/{booking}/cancel")).wait().await.expect(200);
}
