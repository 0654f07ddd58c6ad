use std::time::Duration;

use crate::Result;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Repeats an operation for as long as it fails with an outage.
pub async fn outlast_outages<T, F>(doing: &str, mut operation: impl FnMut() -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    let mut pauses = Pauses::default();
    loop {
        match operation().await {
            Err(error) if error.is_outage() => pauses.after(doing, &error).await,
            ended => return ended,
        }
    }
}

/// Growing pauses between attempts. Only the first failure in a row is logged.
#[derive(Default)]
pub(crate) struct Pauses(Option<Duration>);

impl Pauses {
    pub async fn after(&mut self, doing: &str, error: &crate::Error) {
        if self.0.is_none() {
            tracing::warn!(%error, "cannot {doing}; trying again");
        }
        let pause = self.0.map_or(FIRST_PAUSE, |last| (last * 2).min(LONGEST_PAUSE));
        self.0 = Some(pause);
        tokio::time::sleep(pause).await;
    }
}
