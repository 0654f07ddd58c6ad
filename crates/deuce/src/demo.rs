//! `deuce demo`: a made-up club in a scratch folder, loaded through the public API.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use axum::extract::Request;
use clap::{Args, Parser};
use deuce_runtime::{
    Clock,
    http::{API_ROOT, BODY_LIMIT, Principal, read_body},
    ports::Api,
    random_secret,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::serve::{self, Server, stop_signal};

const OPERATOR: &str = "operator@example.org";
const MEMBERS: [(&str, &str, &str); 3] = [
    ("Mo Example", "manager@example.org", "manager"),
    ("Ada Example", "ada@example.org", "member"),
    ("Ben Example", "ben@example.org", "member"),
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
    options.storage.data_dir = folder.path().to_owned();

    let server = Server::start(&options, Clock::default()).await?;
    server.started().await?;
    load_sample_club(server.api(), &password).await?;
    let tomorrow = Timestamp::now().in_tz("Europe/Berlin")?.date().tomorrow()?;
    print!(
        include_str!("demo.txt"),
        url = server.url(),
        password = password,
        date = tomorrow,
        folder = folder.path().display()
    );
    stop.await;
    server.stop().await;
    Ok(())
}

async fn load_sample_club(api: &dyn Api, password: &str) -> Result<()> {
    let club =
        json!({"name": "Example Tennis Club", "timeZone": "Europe/Berlin", "currency": "EUR"});
    let club = post(api, "/clubs", club).await?;
    let club = club["clubId"].as_str().unwrap_or_default();
    for (name, email, role) in MEMBERS {
        let member = json!({"name": name, "email": email, "password": password, "role": role});
        post(api, &format!("/clubs/{club}/members"), member).await?;
    }
    for name in ["Court 1", "Court 2", "Court 3"] {
        post(
            api,
            &format!("/clubs/{club}/courts"),
            json!({"name": name, "opens": "07:00", "closes": "23:00"}),
        )
        .await?;
    }
    Ok(())
}

async fn post(api: &dyn Api, path: &str, body: Value) -> Result<Value> {
    let request = Request::post(format!("{API_ROOT}{path}")).body(body.to_string().into())?;
    let (head, body) =
        api.call(Some(Principal(deuce_member::FIRST_OPERATOR.0)), request).await.into_parts();
    let answer: Value = serde_json::from_slice(&read_body(body, BODY_LIMIT).await?)?;
    ensure!(head.status.is_success(), "cannot load the sample club: {path} answered {answer}");
    Ok(answer)
}
