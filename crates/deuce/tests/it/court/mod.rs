mod bookings;
mod cancellations;
mod recovery;
mod requests;
mod setup;
mod waiting_list;

use deuce_testkit::{Club, Player, day, eventually, text, window};
use serde_json::{Value, json};

/// One hour, the day after tomorrow.
fn hour(start: u8) -> Value {
    window(&day(2), &format!("{start:02}:00"), &format!("{:02}:00", start + 1))
}

fn with(mut body: Value, field: &str, value: impl Into<Value>) -> Value {
    body[field] = value.into();
    body
}

fn against(body: Value, partner: &Player) -> Value {
    with(body, "players", [partner.id.as_str()])
}

/// The booking at the end of its saga.
async fn book(owner: &Player, body: Value) -> Value {
    owner.post("/bookings", body).wait().await.expect(201)
}

/// The reason if there is one, or else the state.
fn verdict(booking: &Value) -> String {
    text(if booking["reason"].is_null() { &booking["state"] } else { &booking["reason"] })
}

async fn try_to_book(owner: &Player, body: Value) -> String {
    verdict(&book(owner, body).await)
}

/// Expects a confirmed booking, and returns its path.
async fn booked(owner: &Player, body: Value) -> String {
    let booking = book(owner, body).await;
    assert_eq!(booking["state"], "CONFIRMED", "{booking}");
    path_of(&booking)
}

fn path_of(booking: &Value) -> String {
    format!("/bookings/{}", text(&booking["bookingId"]))
}

async fn cancel(caller: &Player, booking: &str) -> Value {
    caller.act(format!("{booking}/cancel")).await.expect(200)
}

async fn set_rules(club: &Club, rules: Value) -> Value {
    club.operator.put(club.path("/rules"), rules).await.expect(200)
}

async fn schedule(club: &Club) -> Vec<Value> {
    club.operator.items(club.path(&format!("/schedule?date={}", day(2)))).await
}

/// Members who each have 10.00.
async fn players<const COUNT: usize>(club: &Club) -> [Player; COUNT] {
    let players = club.players(COUNT).await;
    for player in &players {
        club.credit(player, 1000).await;
    }
    players.try_into().ok().expect("as many as asked for")
}

/// Waits until the wallet has this balance, and nothing held.
async fn expect_balance(club: &Club, player: &Player, balance: i64) {
    let look = || async {
        let wallet = club.operator.get(format!("/wallets/{}", player.id)).await.expect(200);
        (json!([wallet["balance"], wallet["held"]]) == json!([balance, 0])).then_some(())
    };
    eventually(&format!("the balance is {balance}"), look).await;
}
