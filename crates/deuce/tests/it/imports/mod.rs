//! The ingestion service, through the API and through `deuce import`.

mod documents;
mod member_lists;
mod processes;

use deuce_testkit::{Call, Client, Club, text};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

fn sample_path(name: &str) -> String {
    format!("{}/tests/it/imports/lists/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).unwrap()
}

fn upload(client: &Client, path: String, file: impl Into<Vec<u8>>) -> Call {
    let form = Form::new().part("file", Part::bytes(file.into()).file_name("list"));
    client.call(Method::POST, path).with(|request| request.multipart(form))
}

/// Imports a member list as the operator, and returns the task as it ended.
async fn import(club: &Club, query: &str, file: impl Into<Vec<u8>>) -> Value {
    upload(&club.operator, club.path(&format!("/imports{query}")), file).wait().await.expect(202)
}

/// The state, then created, updated, unchanged and failed.
fn outcome(task: &Value) -> (&str, [u64; 4]) {
    let counts = ["created", "updated", "unchanged", "failed"].map(|it| task[it].as_u64().unwrap());
    (task["state"].as_str().unwrap(), counts)
}

fn task_path(task: &Value, rest: &str) -> String {
    format!("/imports/{}{rest}", text(&task["importId"]))
}

async fn failures(client: &Client, task: &Value) -> Vec<Value> {
    client.items(task_path(task, "/history?result=FAILED")).await
}

fn only(value: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|field| (*field, value[field].clone())).collect()
}

/// The members by number, in the shape of `expected.json`.
async fn members(club: &Club) -> Value {
    let mut all = vec![];
    for member in club.operator.items(club.path("/members")).await {
        let wallet = club.operator.get(format!("/wallets/{}", text(&member["memberId"]))).await;
        let mut shown = only(&member, &["memberNumber", "name", "email", "birthDate"]);
        shown["balance"] = wallet.expect(200)["balance"].clone();
        all.push(shown);
    }
    all.sort_by_key(|member| member["memberNumber"].to_string());
    json!(all)
}
