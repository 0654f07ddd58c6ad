//! The operator's commands, run as an operator runs them.

mod audit;
mod backup;
mod dead_letters;
mod formats;
mod golden;
mod keys;
mod rebuild;
mod season;

use std::{process::Command, sync::Arc};

use clap::Parser;
use deuce::serve::Options;
use deuce_kernel::{Cause, Envelope, Event, TraceParent};
use deuce_runtime::ports::Commit;
use jiff::Timestamp;
use tempfile::TempDir;
use uuid::Uuid;

use crate::app::{Backend, binary};

/// Storage that no server has used yet.
struct Site {
    flags: Vec<String>,
    folder: TempDir,
}

impl Site {
    fn new(backend: Backend) -> Self {
        let (mut flags, folder) = (backend.flags(), TempDir::new().unwrap());
        flags.push(format!("--data-dir={}", folder.path().display()));
        Self { flags, folder }
    }

    async fn open(&self) -> Arc<dyn deuce_backends::Backend> {
        storage(&self.flags).open().await.unwrap()
    }
}

fn storage(flags: &[String]) -> deuce::storage::Storage {
    Options::parse_from(["serve".to_owned()].iter().chain(flags)).storage
}

/// Every commit of every service, with the service's name.
async fn all_commits(flags: &[String]) -> Vec<(&'static str, Commit)> {
    let (backend, mut all) = (storage(flags).open_beside().await.unwrap(), vec![]);
    for (service, store) in backend.snapshot(&deuce::services::names()).await.unwrap() {
        let commits = store.scan(None, 1_000_000).await.unwrap();
        all.extend(commits.into_iter().map(|commit| (service, commit)));
    }
    all
}

/// What a command printed, to either stream.
struct Ran {
    succeeded: bool,
    printed: String,
}

async fn deuce(arguments: &[&str], flags: &[String]) -> Ran {
    let mut command = Command::new(binary());
    command.env_clear().args(arguments).args(flags);
    let output = tokio::process::Command::from(command).output().await.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Ran { succeeded: output.status.success(), printed }
}

impl Ran {
    #[track_caller]
    fn succeeds(self, saying: &str) -> String {
        assert!(self.succeeded && self.printed.contains(saying), "{}", self.printed);
        self.printed
    }

    #[track_caller]
    fn fails(self, saying: &str) -> String {
        assert!(!self.succeeded && self.printed.contains(saying), "{}", self.printed);
        self.printed
    }
}

/// The commit of one event, as the `sequence`th of its stream.
fn commit<E: Event>(subject: &str, sequence: u64, event: &E, time: Timestamp) -> Commit {
    let traceparent = TraceParent { trace_id: 1, span_id: 1, sampled: true };
    let cause = Cause { correlation_id: Uuid::nil(), causation_id: Uuid::nil(), traceparent };
    Commit {
        id: Uuid::now_v7(),
        stream: format!("{}/{subject}", E::TOPIC.aggregate),
        sequence,
        events: vec![Arc::new(Envelope::new(
            Uuid::now_v7(),
            subject,
            sequence,
            event,
            cause,
            time,
        ))],
        receipts: vec![],
        keys: vec![],
    }
}
