mod accepting;
mod ending;
mod lists;
mod matching;
mod posting;
mod recovery;
mod repeats;

use deuce_testkit::{Call, Client, Club, Player, day, eventually, text, window};
use futures::future::join_all;
use serde_json::{Value, json};

use crate::app::Backend;

const REQUESTS: &str = "/partner-requests";

async fn club_with_courts(backend: Backend, courts: usize, price_per_hour: i64) -> Club {
    let club = backend.club().await;
    join_all((0..courts).map(|_| club.court(price_per_hour))).await;
    club
}

async fn players<const COUNT: usize>(club: &Club) -> [Player; COUNT] {
    club.players(COUNT).await.try_into().ok().unwrap()
}

/// A body for the day after tomorrow, unless `fields` has a date. `times` is like `18:00-21:00`.
fn offer(times: &str, mut fields: Value) -> Value {
    let (start, end) = times.split_once('-').unwrap();
    for (name, value) in window(&day(2), start, end).as_object().unwrap() {
        fields.as_object_mut().unwrap().entry(name).or_insert(value.clone());
    }
    fields
}

async fn post_with(owner: &Client, times: &str, fields: Value) -> Value {
    owner.post(REQUESTS, offer(times, fields)).wait().await.expect(201)
}

async fn post(owner: &Client, times: &str) -> Value {
    post_with(owner, times, json!({})).await
}

fn path(request: &Value, rest: &str) -> String {
    format!("{REQUESTS}/{}{rest}", text(&request["partnerRequestId"]))
}

fn accept(player: &Client, request: &Value) -> Call {
    player.act(path(request, "/accept")).wait()
}

fn cancel(player: &Client, request: &Value) -> Call {
    player.act(path(request, "/cancel"))
}

async fn get(viewer: &Client, request: &Value) -> Value {
    viewer.get(path(request, "")).await.expect(200)
}

async fn becomes(viewer: &Client, request: &Value, state: &str) -> Value {
    viewer.until(path(request, ""), "state", state).await
}

/// Such as `OPEN`, or `CANCELLED expired`.
fn outcome(request: &Value) -> String {
    let words = [&request["state"], &request["reason"]].into_iter().filter_map(Value::as_str);
    words.collect::<Vec<_>>().join(" ")
}

fn times(request: &Value) -> String {
    format!("{}-{}", text(&request["startTime"]), text(&request["endTime"]))
}

async fn history(viewer: &Client, request: &Value) -> Vec<String> {
    viewer.items(path(request, "/history")).await.iter().map(|step| text(&step["type"])).collect()
}

async fn schedule_comes_to(club: &Club, date: &str, bookings: usize) -> Vec<Value> {
    let look = || async {
        let schedule = club.operator.items(club.path(&format!("/schedule?date={date}"))).await;
        (schedule.len() == bookings).then_some(schedule)
    };
    eventually(&format!("the schedule has {bookings} bookings"), look).await
}

async fn balance_comes_to(player: &Player, balance: i64) {
    let look = || async {
        let wallet = player.get(format!("/wallets/{}", player.id)).await.expect(200);
        (wallet["balance"] == balance && wallet["held"] == 0).then_some(())
    };
    eventually(&format!("the balance is {balance}"), look).await;
}
