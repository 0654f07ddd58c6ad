//! Deuce as real processes on loopback.

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU16, Ordering::Relaxed},
};

use reqwest::Method;
use tempfile::TempDir;
use uuid::Uuid;

use crate::{Client, OPERATOR_EMAIL, PASSWORD, eventually};

/// The flags for a fresh namespace on the servers that `scripts/test` has started.
pub fn cluster_flags() -> Vec<String> {
    let url = |server: &str| {
        let name = format!("DEUCE_TEST_{}_URL", server.to_uppercase());
        let url = std::env::var(&name)
            .unwrap_or_else(|_| panic!("{name} is not set: run this through scripts/test"));
        format!("--{server}-url={url}")
    };
    vec![url("mongodb"), url("redis"), url("postgres"), fresh_namespace()]
}

/// The value of `--name=value` among flags.
pub fn flag<'a>(flags: &'a [String], name: &str) -> &'a str {
    let value = flags.iter().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('='));
    value.unwrap_or_else(|| panic!("{name} is not among the flags"))
}

pub(crate) fn fresh_namespace() -> String {
    format!("--namespace=test_{}", &Uuid::new_v4().simple().to_string()[..12])
}

/// Below the ports that the system hands out by itself, so that it stays free through a restart.
pub fn free_port() -> u16 {
    free_ports(1)
}

/// The first of several in a row.
pub(crate) fn free_ports(count: u16) -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let offset = (std::process::id() % 33) as u16 * 300;
    let next = || 10_000 + (offset + TRIED.fetch_add(count, Relaxed) % 9_900) % 9_900;
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut candidates = std::iter::repeat_with(next).take(10_000);
    candidates.find(|first| (*first..first + count).all(is_free)).expect("a free port")
}

/// Sends a signal, such as `STOP`, to a process that the test started.
pub fn signal(process: u32, which: &str) {
    let sent = Command::new("kill").args(["-s", which, &process.to_string()]).status();
    assert!(sent.is_ok_and(|status| status.success()), "cannot send {which} to {process}");
}

/// One `deuce serve`, which is killed when this is dropped.
pub struct Process {
    pub name: String,
    pub url: String,
    command: Command,
    child: Child,
}

impl Process {
    fn spawn(binary: &Path, name: &str, port: u16, flags: &[String]) -> Self {
        let mut command = Command::new(binary);
        command
            .env_clear()
            .env("DEUCE_ADMIN_EMAIL", OPERATOR_EMAIL)
            .env("DEUCE_ADMIN_PASSWORD", PASSWORD);
        command
            .args(["serve", "--log=error", &format!("--listen=127.0.0.1:{port}")])
            .args(flags)
            .stdout(Stdio::null());
        let child = command.spawn().expect("deuce should start");
        Self { name: name.to_owned(), url: format!("http://127.0.0.1:{port}"), command, child }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub async fn ready(&self) {
        let client = Client::new(&self.url);
        let probe = || async {
            client
                .outside(Method::GET, "/q/health/ready")
                .attempt()
                .await
                .ok()
                .filter(|it| it.status == 200)
        };
        eventually(&format!("{} is ready", self.name), probe).await;
    }

    /// `kill -9`
    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).expect("a child can be killed");
    }

    /// SIGTERM, and then waits for a clean exit.
    pub async fn terminate(&mut self) {
        signal(self.id(), "TERM");
        while self.child.try_wait().expect("a child can be waited for").is_none() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        assert!(self.child.wait().is_ok_and(|status| status.success()), "{} failed", self.name);
    }

    /// Kills it if it still runs, and starts it again on the same port and data.
    pub async fn restart(&mut self) {
        self.restart_with(|_| {}).await;
    }

    pub async fn restart_with(&mut self, change: impl FnOnce(&mut Command)) {
        change(&mut self.command);
        self.respawn();
        self.ready().await;
    }

    /// A restart that does not wait.
    pub fn respawn(&mut self) {
        self.kill();
        self.child = self.command.spawn().expect("deuce should start");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A whole deployment. The first process is the one with the gateway.
pub struct Processes {
    pub all: Vec<Process>,
    /// For the commands that read the stores.
    pub storage_flags: Vec<String>,
    binary: PathBuf,
    folder: TempDir,
}

impl Processes {
    /// Every service in one process: embedded, unless `storage_flags` say otherwise.
    pub async fn single(binary: &Path, storage_flags: Vec<String>) -> Self {
        Self::empty(binary, storage_flags).serve_everything().await
    }

    pub async fn serve_everything(mut self) -> Self {
        let flags = [&self.storage_flags[..], &["--rate-limit=off".to_owned()]].concat();
        self.all.push(Process::spawn(&self.binary, "deuce", free_port(), &flags));
        self.ready().await
    }

    /// `replicas` processes for the gateway and for each of the services.
    pub async fn separate(
        binary: &Path,
        storage_flags: Vec<String>,
        services: &[&str],
        replicas: usize,
    ) -> Self {
        let mut deployment = Self::empty(binary, storage_flags);
        let keys = format!("--keys-dir={}", deployment.folder().join("keys").display());
        let created = Command::new(binary).args(["keys", "create", &keys]).output();
        assert!(
            created.expect("deuce should start").status.success(),
            "the keys should be created"
        );

        let each =
            services.iter().flat_map(|service| (0..replicas).map(move |_| (*service, free_port())));
        let each: Vec<_> = each.collect();
        let upstreams = each
            .iter()
            .map(|(service, port)| format!("--upstream={service}=http://127.0.0.1:{port}"));
        let shared: Vec<_> = upstreams
            .chain([keys, "--rate-limit=off".to_owned()])
            .chain(deployment.storage_flags.clone())
            .collect();
        for (name, port) in (0..replicas).map(|_| ("gateway", free_port())).chain(each) {
            deployment.all.push(Process::spawn(
                binary,
                name,
                port,
                &[&shared[..], &[name.to_owned()]].concat(),
            ));
        }
        deployment.ready().await
    }

    pub fn url(&self) -> &str {
        &self.all[0].url
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub async fn operator(&self) -> Client {
        Client::new(self.url()).signed_in(OPERATOR_EMAIL, PASSWORD).await
    }

    /// The first process of that name.
    pub fn process(&mut self, name: &str) -> &mut Process {
        self.all.iter_mut().find(|process| process.name == name).expect("a process of that name")
    }

    /// An operator's command on this deployment's stores, such as `["events"]`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_clear().args(arguments).args(&self.storage_flags);
        command
    }

    /// Storage on which nothing runs yet.
    pub fn empty(binary: &Path, mut storage_flags: Vec<String>) -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        storage_flags.push(format!("--data-dir={}", folder.path().display()));
        Self { all: vec![], storage_flags, binary: binary.to_owned(), folder }
    }

    async fn ready(self) -> Self {
        for process in &self.all {
            process.ready().await;
        }
        self
    }
}
