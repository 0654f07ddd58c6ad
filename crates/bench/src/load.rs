//! A closed loop: each client starts its next operation when the last has ended.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;

use crate::connection::Connection;

pub struct Timings {
    pub elapsed: Duration,
    /// Sorted.
    pub latencies: Vec<Duration>,
}

impl Timings {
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
    let mut connections = vec![];
    for _ in 0..clients {
        connections.push(Connection::open(url).await?);
    }
    let (start, operation) = (Instant::now(), &operation);
    let client = |(index, mut connection)| async move {
        let mut latencies = vec![];
        while latencies.is_empty() || start.elapsed() < length {
            let began = Instant::now();
            operation(&mut connection, index).await?;
            latencies.push(began.elapsed());
        }
        anyhow::Ok(latencies)
    };
    let mut latencies =
        try_join_all(connections.into_iter().enumerate().map(client)).await?.concat();
    latencies.sort();
    Ok(Timings { elapsed: start.elapsed(), latencies })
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
