//! Mailpit, a real SMTP server, on loopback. It wants a password, and keeps mail through a restart.

use std::process::{Child, Command, Stdio};

use deuce_runtime::Clock;
use deuce_testkit::{Client, eventually, free_port, text};
use reqwest::Method;
use serde_json::Value;
use tempfile::TempDir;

use crate::app::{App, Backend};

pub const SITE: &str = "https://club.example.org";

pub struct MailServer {
    smtp_port: u16,
    http_port: u16,
    folder: TempDir,
    child: Option<Child>,
}

impl MailServer {
    pub async fn start() -> Self {
        let (smtp_port, http_port, folder) = (free_port(), free_port(), TempDir::new().unwrap());
        let mut server = Self { smtp_port, http_port, folder, child: None };
        server.restart(&[]).await;
        server
    }

    pub async fn restart(&mut self, flags: &[&str]) {
        self.stop();
        let child = Command::new("mailpit")
            .env("MP_SMTP_AUTH", "club:p@ss")
            .args(["--disable-version-check", "--smtp-disable-rdns", "--smtp-auth-allow-insecure"])
            .arg(format!("--smtp=127.0.0.1:{}", self.smtp_port))
            .arg(format!("--listen=127.0.0.1:{}", self.http_port))
            .arg(format!("--database={}/mail.db", self.folder.path().display()))
            .args(flags)
            .stdout(Stdio::null())
            .spawn();
        self.child = Some(child.expect("mailpit should start: run this through scripts/test"));
        let ready = || async { self.api().outside(Method::GET, "/readyz").attempt().await.ok() };
        eventually("mailpit is ready", ready).await;
    }

    pub fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }

    pub fn flags(&self) -> Vec<String> {
        vec![
            format!("--smtp-url=smtp://club:p%40ss@127.0.0.1:{}", self.smtp_port),
            "--mail-from=Example Club <club@example.org>".to_owned(),
            format!("--public-url={SITE}"),
        ]
    }

    /// An application that sends here, whose clock starts on the morning of 2027-07-06.
    pub async fn app(&self, backend: Backend) -> App {
        let clock = Clock::default();
        clock.set("2027-07-06T06:00Z".parse().unwrap());
        App::start_in(TempDir::new().unwrap(), [backend.flags(), self.flags()].concat(), clock)
            .await
    }

    /// Waits until the address has that many mails, and fails if it has more. Oldest first.
    pub async fn mails(&self, address: &str, count: usize) -> Vec<Value> {
        let enough = || async {
            let all = self.api().get("/messages?limit=1000").await.expect(200);
            let all = all["messages"].as_array().unwrap().iter().rev();
            let own: Vec<_> = all.filter(|it| it["To"][0]["Address"] == address).cloned().collect();
            (own.len() >= count).then_some(own)
        };
        let found = eventually(&format!("{address} has {count} mails"), enough).await;
        assert_eq!(found.len(), count, "{found:#?}");
        found
    }

    /// What each of their subjects says before its colon.
    pub async fn headings(&self, address: &str, count: usize) -> Vec<String> {
        let heading = |mail: &Value| text(&mail["Subject"]).split(':').next().unwrap().to_owned();
        self.mails(address, count).await.iter().map(heading).collect()
    }

    pub async fn text_of(&self, mail: &Value) -> String {
        text(&self.api().get(format!("/message/{}", text(&mail["ID"]))).await.expect(200)["Text"])
    }

    fn api(&self) -> Client {
        Client::new(&format!("http://127.0.0.1:{}", self.http_port))
    }
}

impl Drop for MailServer {
    fn drop(&mut self) {
        self.stop();
    }
}
