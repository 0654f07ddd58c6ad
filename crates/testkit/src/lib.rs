//! What tests and benchmarks need to use Deuce as a client does.

mod client;
mod club;
mod processes;
mod servers;
pub mod workload;

use std::time::{Duration, Instant};

pub use client::{Answer, Call, Client};
pub use club::{Club, OPERATOR_EMAIL, PASSWORD, Player, ZONE, day, text, window};
pub use processes::{Process, Processes, cluster_flags, flag, free_port, signal};
pub use servers::Servers;

/// Generous, because tests share a machine; nothing that works takes this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Asks again and again until there is a value.
pub async fn eventually<T, F: Future<Output = Option<T>>>(
    what: &str,
    mut ask: impl FnMut() -> F,
) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = ask().await {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20) + start.elapsed() / 20).await;
    }
}
