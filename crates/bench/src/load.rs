//! A closed loop: each client starts its next operation when the last has ended.

use std::{
    cell::RefCell,
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::Result;
use futures::future::try_join_all;

use crate::connection::Connection;

const FILLING_CLIENTS: usize = 256;

/// What a round measures besides its operations, by name.
pub type Figures = Vec<(&'static str, f64)>;

pub struct Timings {
    pub elapsed: Duration,
    /// Sorted.
    pub latencies: Vec<Duration>,
}

impl Timings {
    pub fn new(elapsed: Duration, mut latencies: Vec<Duration>) -> Self {
        latencies.sort();
        Self { elapsed, latencies }
    }

    /// For comparing with the same load beside something else.
    pub fn as_baseline(&self) -> Figures {
        vec![
            ("a second alone", self.per_second()),
            ("ms p50 alone", self.percentile_millis(50)),
            ("ms p99 alone", self.percentile_millis(99)),
        ]
    }

    pub fn per_second(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn percentile_millis(&self, percent: usize) -> f64 {
        let rank = (self.latencies.len() * percent).div_ceil(100).max(1);
        self.latencies[rank - 1].as_secs_f64() * 1000.0
    }
}

/// Every client does one operation, and more for as long as `length` lasts.
pub async fn drive(
    url: &str,
    clients: usize,
    length: Duration,
    operation: impl AsyncFn(&mut Connection, usize) -> Result<()>,
) -> Result<Timings> {
    keep_busy(connect(url, clients).await?, length, operation).await
}

/// The same for clients of any kind.
pub async fn keep_busy<C>(
    clients: Vec<C>,
    length: Duration,
    operation: impl AsyncFn(&mut C, usize) -> Result<()>,
) -> Result<Timings> {
    let (start, operation) = (Instant::now(), &operation);
    let client = |(index, mut client)| async move {
        let mut latencies = vec![];
        while latencies.is_empty() || start.elapsed() < length {
            let began = Instant::now();
            operation(&mut client, index).await?;
            latencies.push(began.elapsed());
        }
        anyhow::Ok(latencies)
    };
    let latencies = try_join_all(clients.into_iter().enumerate().map(client)).await?.concat();
    Ok(Timings::new(start.elapsed(), latencies))
}

/// Does each of the numbered jobs once, as fast as the server allows.
pub async fn work_off(
    url: &str,
    jobs: Range<usize>,
    job: impl AsyncFn(&mut Connection, usize) -> Result<()>,
) -> Result<()> {
    let connections = connect(url, jobs.len().min(FILLING_CLIENTS)).await?;
    let jobs = RefCell::new(jobs);
    let next = || jobs.borrow_mut().next();
    let client = async |mut connection| {
        while let Some(number) = next() {
            job(&mut connection, number).await?;
        }
        Ok(())
    };
    try_join_all(connections.into_iter().map(client)).await.map(drop)
}

async fn connect(url: &str, clients: usize) -> Result<Vec<Connection>> {
    let mut connections = vec![];
    for _ in 0..clients {
        connections.push(Connection::open(url).await?);
    }
    Ok(connections)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let timings = Timings {
            elapsed: Duration::from_secs(2),
            latencies: (1..=200).map(Duration::from_millis).collect(),
        };
        assert_eq!(
            (timings.per_second(), timings.percentile_millis(50), timings.percentile_millis(99)),
            (100.0, 100.0, 198.0)
        );
    }
}
