//! Tails one service's commits from MongoDB onto its Redis stream.
//!
//! The relay's position is written with the entries, in one script. So when Redis loses entries
//! it loses the position too, and the relay goes back as far as it has to.

use std::time::Duration;

use deuce_runtime::{
    Result,
    ports::{Commit, EventStore},
};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{
    mongodb::{Changes, MongoStore, Resumed},
    redis::{Lease, Progress, Sleeper, Stream, is_out_of_memory},
};

const LEASE_POLL: Duration = Duration::from_millis(200);
/// With nothing to publish, the lease is renewed and the position moved on this often.
const RENEWAL_PAUSE: Duration = Duration::from_millis(300);
const TRIM_PAUSE: Duration = Duration::from_secs(1);
const COMMITS_PER_SCAN: usize = 500;
/// Entries that every group has handled, kept for whoever wants to look at the stream.
const ENTRIES_KEPT: usize = 20_000;

pub async fn run(store: &MongoStore, stream: &Stream, stop: CancellationToken) {
    let mut lease = Lease::new(stream.clone());
    let mut failing = false;
    while let Some(ended) = stop.run_until_cancelled(lead(store, stream, &mut lease)).await {
        if let Err(error) = &ended {
            if !failing {
                tracing::warn!(%error, "cannot relay events; trying again");
            }
            if is_out_of_memory(error) {
                stream.trim(0).await.ok();
            }
        }
        failing = ended.is_err();
        stop.run_until_cancelled(sleep(LEASE_POLL)).await;
    }
    lease.release().await.ok();
}

/// Returns at once if another replica leads, and otherwise when this one no longer does.
async fn lead(store: &MongoStore, stream: &Stream, lease: &mut Lease) -> Result<()> {
    if !lease.acquire().await? {
        return Ok(());
    }
    let token = lease.token().map(str::to_owned);
    // Opened before the scan, so that whatever the scan misses comes as a change.
    let Resumed::Yes(mut changes) = Changes::open(store, token.as_deref()).await? else {
        return stream.refill().await;
    };
    if token.is_none() && !publish_everything(store, lease).await? {
        return Ok(());
    }
    let (mut trimmed, mut sleeper) = (Instant::now(), Sleeper::new(stream));
    let mut current_at: Option<Instant> = None;
    loop {
        let Resumed::Yes(batch) = changes.next().await? else { return stream.refill().await };
        let is_quiet = batch.drained && batch.events.is_empty();
        if !is_quiet || current_at.is_none_or(|at| at.elapsed() > RENEWAL_PAUSE) {
            let progress = Progress::Tailing { token: &batch.token, drained: batch.drained };
            if !lease.publish(&batch.events, progress).await? {
                return Ok(());
            }
            current_at = batch.drained.then(Instant::now);
        }
        if !is_quiet {
            sleeper.stay_awake();
        } else if sleeper.is_drowsy() {
            sleeper.doze().await?;
        }
        if trimmed.elapsed() > TRIM_PAUSE {
            stream.trim(ENTRIES_KEPT).await?;
            trimmed = Instant::now();
        }
    }
}

/// False if the lease was lost on the way.
async fn publish_everything(store: &MongoStore, lease: &mut Lease) -> Result<bool> {
    // A change stream starts after the latest write, which a scan sees only once a majority has it.
    store.await_majority().await?;
    let mut after = None;
    loop {
        let commits = store.scan(after.as_ref(), COMMITS_PER_SCAN).await?;
        let events = Vec::from_iter(commits.iter().flat_map(|commit| commit.events.clone()));
        let leading = lease.publish(&events, Progress::Scanning).await?;
        after = commits.last().map(Commit::position);
        if after.is_none() || !leading {
            return Ok(leading);
        }
    }
}
