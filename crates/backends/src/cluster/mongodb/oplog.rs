//! Spares each write on a replica set of one member up to a millisecond.
//!
//! A durable write waits there until the oplog shows it. The server sees to that at once if a
//! cursor is waiting on the oplog, as a secondary's always is, and else at its next millisecond.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::TryStreamExt;
use mongodb::{
    Client,
    bson::{Document, Timestamp, doc},
    error::{CommandError, ErrorKind, Result},
    options::{CursorType, ReadConcern},
};
use tokio::{sync::Mutex, time::sleep};

use super::run;

const PERIOD: Duration = Duration::from_millis(500);
/// With more commits than this in a period, the server's pause makes batches and saves it work.
const BUSY: usize = 1500;
/// How long to leave it if it is not needed or not allowed.
const REST: Duration = Duration::from_hours(1);
const UNAUTHORIZED: i32 = 13;

/// One serves a whole process. Nothing but speed depends on it.
#[derive(Clone, Default)]
pub struct OplogWaiter {
    running: Arc<Mutex<()>>,
    commits_in_period: Arc<AtomicUsize>,
}

impl OplogWaiter {
    /// Waits only while this process writes, as the server wakes the cursor for everybody's writes.
    pub fn notice(&self, commits: usize, client: &Client) {
        self.commits_in_period.fetch_add(commits, Relaxed);
        let Ok(running) = self.running.clone().try_lock_owned() else { return };
        let (is_busy, client) = (self.commits_in_period.swap(0, Relaxed) > BUSY, client.clone());
        tokio::spawn(async move {
            let rest = if is_busy { Ok(PERIOD) } else { run(wait_if_of_use(client)).await };
            sleep(rest.unwrap_or(PERIOD)).await;
            drop(running);
        });
    }
}

/// Says how long to rest afterwards.
async fn wait_if_of_use(client: Client) -> Result<Duration> {
    let hello = client.database("admin").run_command(doc! { "hello": 1 }).await?;
    if !hello.get_array("hosts").is_ok_and(|members| members.len() == 1) {
        return Ok(REST);
    }
    wait(&client).await.map(|()| Duration::ZERO).or_else(|error| match *error.kind {
        ErrorKind::Command(CommandError { code: UNAUTHORIZED, .. }) => Ok(REST),
        _ => Err(error),
    })
}

async fn wait(client: &Client) -> Result<()> {
    let oplog = client.database("local").collection::<Document>("oplog.rs");
    // No entry is this old, so the server stops reading at the first and sends none.
    let nothing = oplog.find(doc! { "ts": { "$lt": Timestamp { time: 1, increment: 0 } } });
    let tailing = nothing.cursor_type(CursorType::TailableAwait).max_await_time(PERIOD);
    let mut batches = tailing.read_concern(ReadConcern::local()).batch().await?;
    // The first batch comes with the cursor, and the second is the wait.
    batches.try_next().await?;
    batches.try_next().await.map(drop)
}
