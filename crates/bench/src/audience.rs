//! Members who follow the events while they post. Each post goes to everybody in its club.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use deuce_testkit::{Client, Player, day, text};
use http_body_util::BodyExt;
use hyper::{Method, body::Incoming};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    api::{Api, bearer},
    connection::Connection,
    enrol,
    load::{Figures, Timings, drive},
    mint::Mint,
    world::{club_with_courts, hours},
};

const CLUB_SIZE: usize = 100;
/// Only one stream in so many is parsed, or the benchmark would mostly measure itself.
const TIMED_ONE_IN: usize = 101;
const QUIET: Duration = Duration::from_millis(200);

pub struct Audience {
    url: String,
    members: Vec<Player>,
}

impl Audience {
    pub async fn enrol(operator: &Client, mint: &Mint, count: usize) -> Result<Self> {
        ensure!(count > 0, "--subscribers must be 1 or more");
        let mut members = vec![];
        while members.len() < count {
            let fields = vec![json!({"name": "Ada Example"}); CLUB_SIZE.min(count - members.len())];
            members
                .extend(enrol::members(&club_with_courts(operator, 1).await, mint, fields).await?);
        }
        enrol::caught_up(operator).await?;
        Ok(Self { url: operator.url.clone(), members })
    }

    pub async fn round(&self, clients: usize, length: Duration) -> Result<(Timings, Figures)> {
        let mut figures = self.post(clients, length).await?.as_baseline();

        let (mut streams, received) = (JoinSet::new(), Arc::new(AtomicUsize::new(0)));
        let (timer, delays) = mpsc::channel();
        for (number, member) in self.members.iter().enumerate() {
            let mut connection = Connection::open(&self.url).await?;
            let headers = [("authorization", &*bearer(member))];
            let stream = connection.begin(Method::GET, "/api/v1/events", &headers, None).await?;
            let timer = number.is_multiple_of(TIMED_ONE_IN).then(|| timer.clone());
            streams.spawn(follow(stream, received.clone(), timer));
        }
        let posts = self.post(clients, length).await?;
        let mut seen = None;
        while seen.replace(received.load(Relaxed)) != seen {
            tokio::time::sleep(QUIET).await;
        }
        if let Some(ended) = streams.try_join_next() {
            bail!("a stream ended early: {:?}", ended?);
        }

        let delays = Timings::new(posts.elapsed, delays.try_iter().collect());
        ensure!(!delays.latencies.is_empty(), "no event reached a stream that is timed");
        figures.extend([
            (
                "MB a second delivered",
                received.load(Relaxed) as f64 / 1e6 / posts.elapsed.as_secs_f64(),
            ),
            ("ms p50 delay", delays.percentile_millis(50)),
            ("ms p99 delay", delays.percentile_millis(99)),
        ]);
        Ok((posts, figures))
    }

    async fn post(&self, clients: usize, length: Duration) -> Result<Timings> {
        let days: Vec<_> = (1..30).map(day).collect();
        drive(&self.url, clients, length, async |connection, _| {
            let owner = &self.members[rand::random_range(0..self.members.len())];
            let window = hours(&days[rand::random_range(0..days.len())], 17, 20);
            Api::over(connection)
                .saga(owner, "/partner-requests", window, &["OPEN"])
                .await
                .map(drop)
        })
        .await
    }
}

/// Counts the bytes, and tells `timer` how long after its own `time` each event arrives.
async fn follow(
    mut stream: Incoming,
    received: Arc<AtomicUsize>,
    timer: Option<mpsc::Sender<Duration>>,
) -> Result<()> {
    let mut unread = vec![];
    while let Some(frame) = stream.frame().await {
        let bytes = frame?.into_data().unwrap_or_default();
        received.fetch_add(bytes.len(), Relaxed);
        let Some(timer) = &timer else { continue };
        unread.extend_from_slice(&bytes);
        while let Some(end) = unread.iter().position(|byte| *byte == b'\n') {
            if let Some(event) = unread[..end].strip_prefix(b"data:") {
                let time = text(&serde_json::from_slice::<Value>(event)?["time"]).parse()?;
                timer.send(Timestamp::now().duration_since(time).unsigned_abs())?;
            }
            unread.drain(..=end);
        }
    }
    Ok(())
}
