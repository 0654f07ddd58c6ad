//! The web app, in headless Chromium and as a browser without script sees it.

mod driver;
mod forms;
mod journeys;
mod sessions;
mod visitor;

use deuce_testkit::{Club, Player, day, text, window};
use serde_json::json;

/// Posts a request for tomorrow evening, and returns its page.
async fn request_by(player: &Player) -> String {
    let posting = player.post("/partner-requests", window(&day(1), "18:00", "21:00"));
    format!("/requests/{}", text(&posting.wait().await.expect(201)["partnerRequestId"]))
}

async fn named(club: &Club, name: &str) -> Player {
    let player = club.player_with(json!({"name": name})).await;
    club.credit(&player, 5000).await;
    player
}
