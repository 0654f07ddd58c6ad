//! Watching Deuce: live events, sagas, metrics, traces and the streams' description.

mod live;
mod metrics;
mod outages;
mod sagas;
mod streams;
mod traces;

use deuce_testkit::{Answer, Client, Club, PATIENCE, Player, day, window};
use serde_json::Value;

/// A club whose court costs 1000 an hour, and a member who has 5000.
async fn club_with_a_payer(operator: &Client) -> (Club, Player) {
    let club = Club::found(operator).await;
    club.court(1000).await;
    let ada = club.player().await;
    club.credit(&ada, 5000).await;
    (club, ada)
}

/// Starts a saga that goes through the court and wallet services, and waits for its end.
async fn book(player: &Player) -> Answer {
    player.post("/bookings", window(&day(2), "18:00", "19:00")).wait().await
}

/// An open `GET /events`.
struct Events {
    response: reqwest::Response,
    unread: String,
}

impl Events {
    async fn of(caller: &Client) -> Self {
        let response = caller.get("/events").open().await;
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: String::new() }
    }

    /// The next event, or a named message's name. `None` once the stream has ended.
    async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some((message, rest)) = self.unread.clone().split_once("\n\n") {
                self.unread = rest.to_owned();
                match message.lines().next().unwrap().split_once(": ") {
                    Some(("data", json)) => return Some(serde_json::from_str(json).unwrap()),
                    Some(("event", name)) => return Some(name.into()),
                    _ => assert_eq!(message, ":"),
                }
            }
            let chunk = self.response.chunk().await.expect("the stream should end cleanly")?;
            self.unread += str::from_utf8(&chunk).unwrap();
        }
    }

    /// Everything up to and including the first that is `wanted`.
    async fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut seen = vec![];
        while !seen.last().is_some_and(&wanted) {
            let next = self.next().await;
            seen.push(next.unwrap_or_else(|| panic!("the stream ended after {seen:?}")));
        }
        seen
    }

    async fn first(&mut self, name: &str) -> Value {
        self.until(|event| event["type"] == name).await.pop().unwrap()
    }

    /// What is still sent before the stream ends.
    async fn rest(mut self) -> Vec<Value> {
        let reading = async {
            let mut rest = vec![];
            while let Some(event) = self.next().await {
                rest.push(event);
            }
            rest
        };
        tokio::time::timeout(PATIENCE, reading).await.expect("the stream should end")
    }
}
