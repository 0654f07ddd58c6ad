//! The API of a running server, as one member.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use deuce_runtime::http::{API_ROOT, List};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde_json::{Value, json};
use tokio::{sync::Mutex, time::Instant};

use super::report::text;

/// A task outlives a restart of the server, so following it does too.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args, Clone)]
pub struct Login {
    /// The server
    #[arg(long, env = "DEUCE_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// A manager's or operator's e-mail address or user name [default: DEUCE_ADMIN_EMAIL]
    #[arg(long, env = "DEUCE_LOGIN", hide_env_values = true, requires = "password")]
    login: Option<String>,
    /// Their password [default: DEUCE_ADMIN_PASSWORD]
    #[arg(long, env = "DEUCE_PASSWORD", hide_env_values = true, requires = "login")]
    password: Option<String>,
}

pub struct Session {
    http: Client,
    root: String,
    credentials: Value,
    token: Mutex<String>,
}

impl Session {
    pub async fn open(Login { url, login, password }: &Login) -> Result<Self> {
        let given = |flag: &Option<String>, name| flag.clone().or_else(|| std::env::var(name).ok());
        let (login, password) = given(login, "DEUCE_ADMIN_EMAIL")
            .zip(given(password, "DEUCE_ADMIN_PASSWORD"))
            .context("give --login and --password, or set DEUCE_LOGIN and DEUCE_PASSWORD")?;
        let mut http = Client::builder().timeout(10 * PATIENCE);
        if url.scheme() == "http" {
            // A bare image has no root certificates to load.
            http = http.tls_certs_only([]);
        }
        let session = Self {
            http: http.build()?,
            root: format!("{}{API_ROOT}", url.as_str().trim_end_matches('/')),
            credentials: json!({"login": login, "password": password}),
            token: Mutex::default(),
        };
        session.sign_in().await.with_context(|| format!("cannot sign in at {url}"))?;
        Ok(session)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.http.post(format!("{}{path}", self.root))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Value> {
        accepted(self.attempt(request).await?)
    }

    /// Waits out an outage, and a token's end.
    pub async fn get(&self, path: &str) -> Result<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.attempt(self.http.get(format!("{}{path}", self.root))).await {
                last if Instant::now() > deadline => return accepted(last?),
                Ok((StatusCode::UNAUTHORIZED, _)) => self.sign_in().await?,
                Ok((status, _)) if status.is_server_error() || status == 429 => {}
                Ok(answer) => return accepted(answer),
                Err(_) => {}
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn all(&self, path: &str) -> Result<Vec<Value>> {
        let (mut all, mut cursor) = (vec![], String::new());
        loop {
            let page = self.get(&format!("{path}?limit=500{cursor}")).await?;
            let List { items, next_cursor } = serde_json::from_value::<List<Value>>(page)?;
            all.extend(items);
            let Some(next) = next_cursor else { return Ok(all) };
            cursor = format!("&cursor={next}");
        }
    }

    async fn sign_in(&self) -> Result<()> {
        let response = self.post("/auth/login").json(&self.credentials).send().await?;
        let tokens = accepted((response.status(), response.json().await?))?;
        *self.token.lock().await = text(&tokens["accessToken"]);
        Ok(())
    }

    async fn attempt(&self, request: RequestBuilder) -> Result<(StatusCode, Value)> {
        let response = request.bearer_auth(&*self.token.lock().await).send().await?;
        let status = response.status();
        Ok((
            status,
            response.json().await.with_context(|| format!("the server answered {status}"))?,
        ))
    }
}

fn accepted((status, body): (StatusCode, Value)) -> Result<Value> {
    if !status.is_success() {
        bail!("{}", text(&body["detail"]));
    }
    Ok(body)
}
