//! What the servers can do with no Deuce between them: events are appended durably, in batches, and
//! read back from the tail. A saga's three go in at once, so its rate is the raw rate over three.

mod cluster;
mod embedded;

use std::time::Duration;

use anyhow::{Context, Result};
use deuce_testkit::Servers;
use rand::distr::{Alphanumeric, SampleString};
use tokio::sync::{mpsc, oneshot};

use crate::load::{Timings, keep_busy};

const EVENTS_PER_SAGA: usize = 3;
const EVENT_BYTES: usize = 700;
const LARGEST_BATCH: usize = 1000;

/// Is told when its events have been read back.
type Saga = oneshot::Sender<()>;

pub struct Ceiling(mpsc::UnboundedSender<Saga>);

impl Ceiling {
    pub fn embedded() -> Self {
        let (sagas, queue) = mpsc::unbounded_channel();
        std::thread::spawn(|| complain(embedded::serve(queue)));
        Self(sagas)
    }

    pub fn cluster(servers: &Servers) -> Self {
        let (sagas, queue) = mpsc::unbounded_channel();
        let serving = cluster::serve(servers.mongodb_url(), servers.redis_url(), queue);
        tokio::spawn(async { complain(serving.await) });
        Self(sagas)
    }

    pub async fn drive(&self, clients: usize, length: Duration) -> Result<Timings> {
        keep_busy(vec![(); clients], length, async |(), _| {
            let (saga, ended) = oneshot::channel();
            self.0.send(saga).ok();
            ended.await.context("the ceiling has stopped")
        })
        .await
    }
}

fn event() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), EVENT_BYTES)
}

fn complain(ended: Result<()>) {
    if let Err(error) = ended {
        eprintln!("the ceiling failed: {error:#}");
    }
}
