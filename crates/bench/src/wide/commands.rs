//! The operator's commands, with the server running, and its restarts.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::Result;
use deuce_testkit::{Client, Process, Processes, day};
use reqwest::Method;
use tempfile::NamedTempFile;
use tokio::time::{sleep, timeout};

use super::Set;
use crate::{cpu, world::hours};

/// How long a server is left alone before it counts as idle.
pub const IDLE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(2);

struct Outcome {
    took: Duration,
    peak_megabytes: f64,
    said: String,
}

pub fn print_header() {
    println!("| command | set | seconds | peak MB | result |\n|---|---|--:|--:|---|");
}

/// `spare` is empty storage to restore into.
pub async fn time(set: &mut Set, spare: &Processes, limit_seconds: u64) -> Result<()> {
    let (name, limit) = (set.name, Duration::from_secs(limit_seconds));
    let print = |command: &str, Outcome { took, peak_megabytes, said }| {
        println!(
            "| {command} | {name} | {:.2} | {peak_megabytes:.0} | {said} |",
            took.as_secs_f64()
        );
    };
    let post = set.federation.clubs[0].members[0].post("/partner-requests", hours(&day(1), 9, 10));
    let saga = post.wait().await.header("deuce-saga-id").to_owned();
    let folder = tempfile::tempdir()?;
    let backup = folder.path().join("backup").display().to_string();

    // The backup's last line says how many events are stored.
    print("backup", run(set.deployment.command(&["backup", &backup]), limit).await?);
    let server = &mut set.deployment.all[0];
    server.kill();
    print("serve, after kill -9", restart(server, limit).await);
    if timeout(limit, server.terminate()).await.is_ok() {
        print("serve, after SIGTERM", restart(server, limit).await);
    } else {
        print("serve, after SIGTERM was ignored", restart(server, limit).await);
    }
    for arguments in [&["audit"][..], &["rebuild"], &["dead-letters", "list"]] {
        print(&arguments.join(" "), run(set.deployment.command(arguments), limit).await?);
    }
    print("events --saga", run(set.deployment.command(&["events", "--saga", &saga]), limit).await?);
    let mut events = set.deployment.command(&["events", "--no-follow"]);
    events.stdout(Stdio::null());
    print("events --no-follow", watch(events, &NamedTempFile::new()?, limit).await?);
    print("restore", run(spare.command(&["restore", &backup]), limit).await?);
    Ok(())
}

async fn run(mut command: Command, limit: Duration) -> Result<Outcome> {
    let output = NamedTempFile::new()?;
    command.stdout(output.as_file().try_clone()?);
    watch(command, &output, limit).await
}

/// Memory is sampled, so a command of a few milliseconds shows too little.
async fn watch(mut command: Command, output: &NamedTempFile, limit: Duration) -> Result<Outcome> {
    command.stderr(output.as_file().try_clone()?);
    let start = Instant::now();
    let (mut child, mut peak_megabytes) = (command.spawn()?, 0_f64);
    while child.try_wait()?.is_none() && start.elapsed() < limit {
        peak_megabytes = peak_megabytes.max(cpu::peak_megabytes(child.id()));
        sleep(POLL).await;
    }
    let (took, status) = (start.elapsed(), child.try_wait()?);
    child.kill().and_then(|()| child.wait())?;
    let output = fs::read_to_string(output)?;
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let said = match status {
        None => "**ended at the time limit**".to_owned(),
        Some(status) if status.success() => format!("{:.80}", lines.next_back().unwrap_or("ok")),
        Some(status) => {
            eprintln!("{output:.4000}");
            format!("**failed** ({status}): {:.200}", lines.next_back().unwrap_or_default())
        }
    };
    Ok(Outcome { took, peak_megabytes, said })
}

async fn restart(server: &mut Process, limit: Duration) -> Outcome {
    let (client, start) = (Client::new(&server.url), Instant::now());
    server.respawn();
    let ready = timeout(limit, async {
        let ask = || client.outside(Method::GET, "/q/health/ready").attempt();
        while !ask().await.is_ok_and(|answer| answer.status == 200) {
            sleep(POLL).await;
        }
    });
    let (ready, took) = (ready.await, start.elapsed());
    sleep(IDLE).await;
    let said = match ready {
        Ok(()) => format!("ready, then {:.0} MB idle", cpu::resident_megabytes(server.id())),
        Err(_) => "**not ready at the time limit**".to_owned(),
    };
    Outcome { took, peak_megabytes: cpu::peak_megabytes(server.id()), said }
}
