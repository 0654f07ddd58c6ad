//! As much of WebDriver as the journeys need.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use deuce_testkit::{Client, PASSWORD, Player, eventually, free_port, text};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
];

/// On a busy machine Chromium can take minutes to show its first page.
const SLOW_START: Duration = Duration::from_secs(240);

/// A Chromium of its own, as wide as a phone.
pub struct Browser {
    site: String,
    session: Client,
    driver: Child,
    _profile: TempDir,
}

impl Browser {
    pub async fn start(site: &str) -> Self {
        let chromium = on_path(&["chromium", "chromium-browser", "google-chrome"]);
        let (port, profile) = (free_port(), TempDir::new().unwrap());
        let mut driver = Command::new(on_path(&["chromedriver"]));
        let driver = driver.arg(format!("--port={port}")).stdout(Stdio::null()).spawn().unwrap();
        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium refuses to start its sandbox as root.
        if profile.path().metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox".to_owned());
        }
        let session = Client::new(&format!("http://127.0.0.1:{port}"));
        let mut browser = Self { site: site.to_owned(), session, driver, _profile: profile };

        let status =
            || async { browser.session.outside(Method::GET, "/status").attempt().await.ok() };
        eventually("chromedriver listens", status).await;
        let phone = json!({"deviceMetrics": {"width": 375, "height": 800, "touch": false}});
        let wishes = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"binary": chromium, "args": flags, "mobileEmulation": phone},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }}});
        let id = text(&browser.command("/session", wishes).await.unwrap()["sessionId"]);
        browser.session.url += &format!("/session/{id}");
        browser
    }

    pub async fn of(player: &Player) -> Self {
        let browser = Self::start(&player.url).await;
        browser.open("/").await;
        browser.fill("E-mail address or user name", &player.email).await;
        browser.fill("Password", PASSWORD).await;
        browser.tap("Sign in").await;
        browser.sees("Open requests").await;
        browser
    }

    pub async fn open(&self, path: &str) {
        self.command("/url", json!({"url": format!("{}{path}", self.site)})).await.unwrap();
    }

    /// Taps the link, button or choice that has this text.
    pub async fn tap(&self, label: &str) {
        let tappable = "self::a or self::button or self::summary or self::label";
        self.on(&format!("//*[{tappable}][contains(., {label:?})]"), "click", json!({})).await;
    }

    pub async fn fill(&self, label: &str, value: &str) {
        let input = format!("//label[span[starts-with(., {label:?})]]/input");
        self.on(&input, "clear", json!({})).await;
        self.on(&input, "value", json!({"text": value})).await;
    }

    pub async fn choose_file(&self, file: &Path) {
        let file = file.canonicalize().unwrap();
        self.on("//input[@type='file']", "value", json!({"text": file})).await;
    }

    /// Waits until the page shows this text, and returns all that it shows.
    pub async fn sees(&self, wanted: &str) -> String {
        eventually(&format!("the page shows {wanted:?}"), || async {
            let script = json!({"script": "return document.body.innerText", "args": []});
            let shown = self.command("/execute/sync", script).await.ok()?;
            shown.as_str().filter(|shown| shown.contains(wanted)).map(str::to_owned)
        })
        .await
    }

    pub async fn run(&self, script: &str) -> Value {
        self.command("/execute/sync", json!({"script": script, "args": []})).await.unwrap()
    }

    /// A script's errors and breaches of the content security policy.
    pub async fn complaints(&self) -> Vec<Value> {
        let log = self.command("/se/log", json!({"type": "browser"})).await.unwrap();
        log.as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["source"] != "network")
            .cloned()
            .collect()
    }

    /// Tries until it works, since the element may not be there yet, or may just be replaced.
    async fn on(&self, xpath: &str, action: &str, body: Value) {
        eventually(&format!("{xpath} takes a {action}"), || async {
            let found =
                self.command("/element", json!({"using": "xpath", "value": xpath})).await.ok()?;
            let script = "arguments[0].scrollIntoView({block: 'center'})";
            self.command("/execute/sync", json!({"script": script, "args": [found]})).await.ok()?;
            let element = text(found.as_object()?.values().next()?);
            self.command(&format!("/element/{element}/{action}"), body.clone()).await.ok()
        })
        .await;
    }

    async fn command(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut answer = self
            .session
            .outside(Method::POST, path)
            .with(|it| it.json(&body).timeout(SLOW_START))
            .await;
        if answer.status == 200 { Ok(answer.body["value"].take()) } else { Err(answer.body) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let quit = self.session.outside(Method::DELETE, "").attempt();
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(quit)).ok();
        self.driver.kill().and_then(|()| self.driver.wait()).ok();
    }
}

fn on_path(names: &[&str]) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders)
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    candidates.find(|file| file.is_file()).unwrap_or_else(|| {
        panic!("the browser tests need {} on PATH: on Debian, apt-get install chromium chromium-driver", names[0])
    })
}
