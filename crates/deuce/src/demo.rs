//! `deuce demo`: a made-up club in a scratch folder, loaded as any import is.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use axum::{extract::Request, http::Method};
use clap::{Args, Parser};
use deuce_runtime::{
    Clock,
    http::{API_ROOT, BODY_LIMIT, Principal, read_body},
    ports::Api,
    random_secret,
};
use jiff::{Timestamp, ToSpan, civil::Date};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::serve::{self, Server, stop_signal};

const OPERATOR: &str = "operator@example.org";
/// Who is looking for a game: member number, days from now, window, players.
const REQUESTS: [(&str, i64, &str, &str, u8); 4] = [
    ("104", 1, "09:00", "12:00", 2),
    ("105", 2, "17:00", "21:00", 2),
    ("107", 3, "18:00", "21:00", 4),
    ("109", 4, "10:00", "14:00", 2),
];

#[derive(Args)]
pub struct Options {
    /// The address and port to listen on
    #[arg(long, env = "DEUCE_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
}

pub async fn run(Options { listen }: Options) -> Result<()> {
    let stop = stop_signal()?;
    let folder = tempfile::Builder::new().prefix("deuce-demo-").tempdir()?;
    let password: String =
        random_secret().chars().filter(char::is_ascii_alphanumeric).take(12).collect();
    let mut options = serve::Options::try_parse_from([
        "serve",
        "--admin-email",
        OPERATOR,
        "--admin-password",
        &password,
    ])?;
    // Whatever the environment names, a demo must not write to a real deployment.
    (options.services, options.listen, options.keys_dir) = (vec![], listen, None);
    (options.storage.mongodb_url, options.storage.redis_url, options.storage.postgres_url) =
        (None, None, None);
    options.imports.run_every_saga();
    options.storage.data_dir = folder.path().to_owned();

    let server = Server::start(&options, Clock::default()).await?;
    server.started().await?;
    let today = Timestamp::now().in_tz("Europe/Berlin")?.date();
    load_sample_club(server.api(), &password, today).await?;
    print!(
        include_str!("demo.txt"),
        url = server.url(),
        password = password,
        date = today.tomorrow()?,
        folder = folder.path().display()
    );
    stop.await;
    server.stop().await;
    Ok(())
}

async fn load_sample_club(api: &dyn Api, password: &str, today: Date) -> Result<()> {
    let operator = deuce_member::FIRST_OPERATOR.0;
    let get = async |path: &str| call(api, operator, Method::GET, path, String::new()).await;
    let document = include_str!("demo.yaml")
        .replace("$password", password)
        .replace("$today", &today.to_string())
        .replace("$lastWeek", &(today - 1.week()).to_string());
    let import = call(api, operator, Method::POST, "/imports", document).await?;
    let is_whole = import["state"] == "COMPLETED" && import["failed"] == 0;
    ensure!(is_whole, "cannot load the sample club: {import}");

    let clubs = get("/clubs").await?;
    let club = clubs["items"][0]["clubId"].as_str().unwrap_or_default();
    for (number, days, start, end, players) in REQUESTS {
        let found = get(&format!("/clubs/{club}/members?search={number}")).await?;
        let owner = found["items"][0]["memberId"].as_str().context("a sample member is missing")?;
        let date = today + days.days();
        let request = json!({"date": date, "startTime": start, "endTime": end, "players": players});
        call(api, owner.parse()?, Method::POST, "/partner-requests", request.to_string()).await?;
    }
    Ok(())
}

async fn call(
    api: &dyn Api,
    member: Uuid,
    method: Method,
    path: &str,
    body: String,
) -> Result<Value> {
    let request = Request::builder().method(method).uri(format!("{API_ROOT}{path}"));
    let request = request.header("prefer", "wait=30").body(body.into())?;
    let (head, body) = api.call(Some(Principal(member)), request).await.into_parts();
    let answer: Value = serde_json::from_slice(&read_body(body, BODY_LIMIT).await?)?;
    ensure!(head.status.is_success(), "cannot load the sample club: {path} answered {answer}");
    Ok(answer)
}
