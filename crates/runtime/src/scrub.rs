use tokio::{sync::Mutex, time::Instant};

use crate::{Result, Service};

/// When the last scrub that succeeded began.
#[derive(Default)]
struct LastScrub(Mutex<Option<Instant>>);

impl Service {
    /// Removes the traces that deleted records and replaced rows leave in Deuce's own files.
    /// It rewrites them all, so it is for erasures. Callers who wait together share one scrub.
    pub async fn scrub(&self) -> Result<()> {
        self.read().await?;
        let (asked, last) = (Instant::now(), self.local::<LastScrub>());
        let mut last = last.0.lock().await;
        if last.is_none_or(|began| began <= asked) {
            let began = Instant::now();
            self.ports().store.scrub().await?;
            self.ports().read_model.scrub().await?;
            *last = Some(began);
        }
        Ok(())
    }
}
