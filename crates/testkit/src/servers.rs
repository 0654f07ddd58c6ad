//! Database servers for one test alone, which it may break, or for one system of a benchmark.

use std::{fs, process::Command};

use tempfile::TempDir;

use crate::{
    processes::{free_ports, fresh_namespace},
    signal,
};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/servers");
const MONGODB_MEMBERS: [(&str, u16); 3] = [("mongodb", 0), ("mongodb2", 3), ("mongodb3", 4)];

pub struct Servers {
    folder: TempDir,
    port: u16,
    mongod_flags: String,
}

impl Servers {
    /// `mongodb`, `redis` and `postgres`.
    pub async fn up(mongod_flags: &str) -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let servers = Self { folder, port: free_ports(5), mongod_flags: mongod_flags.to_owned() };
        servers.script("up", &[]).await;
        servers
    }

    /// Does not wait until it is ready. `mongodb2` and `mongodb3` can be started too.
    pub async fn start(&self, name: &str) {
        self.script("start", &[name]).await;
    }

    /// Ends a server abruptly, and waits until it is gone.
    pub async fn crash(&self, name: &str) {
        self.script("crash", &[name]).await;
    }

    pub fn signal(&self, name: &str, which: &str) {
        signal(self.process_id(name), which);
    }

    pub fn process_id(&self, name: &str) -> u32 {
        let noted = fs::read_to_string(self.folder.path().join(format!("{name}.pid")))
            .expect("the server was started");
        noted.split(' ').next().and_then(|id| id.parse().ok()).expect("a process id")
    }

    /// The names and addresses that a replica set can have.
    pub fn mongodb_members(&self) -> [(&'static str, String); 3] {
        MONGODB_MEMBERS.map(|(name, offset)| (name, format!("127.0.0.1:{}", self.port + offset)))
    }

    pub fn mongodb_url(&self) -> String {
        format!("mongodb://127.0.0.1:{}/?directConnection=true", self.port)
    }

    pub fn redis_url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port + 1)
    }

    pub fn postgres_url(&self) -> String {
        format!("postgres://deuce@127.0.0.1:{}/deuce", self.port + 2)
    }

    /// The flags for a fresh namespace on these servers.
    pub fn flags(&self, mongodb_url: &str) -> Vec<String> {
        let (redis, postgres) = (self.redis_url(), self.postgres_url());
        vec![
            format!("--mongodb-url={mongodb_url}"),
            format!("--redis-url={redis}"),
            format!("--postgres-url={postgres}"),
            fresh_namespace(),
        ]
    }

    /// Deletes a crashed server's files.
    pub fn wipe(&self, name: &str) {
        fs::remove_dir_all(self.folder.path().join(name)).expect("the server has a folder");
    }

    fn command(&self, verb: &str, names: &[&str]) -> Command {
        let mut command = Command::new(SCRIPT);
        command
            .arg(verb)
            .arg(self.folder.path())
            .args((verb != "crash").then(|| self.port.to_string()));
        command.args(names).env("MONGOD_FLAGS", &self.mongod_flags);
        command
    }

    async fn script(&self, verb: &str, names: &[&str]) {
        let status = tokio::process::Command::from(self.command(verb, names)).status().await;
        assert!(
            status.is_ok_and(|status| status.success()),
            "scripts/servers {verb} {names:?} failed"
        );
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.command("crash", &["mongodb", "mongodb2", "mongodb3", "redis", "postgres"])
            .status()
            .ok();
    }
}
