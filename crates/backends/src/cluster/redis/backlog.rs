//! What waits in a stream. Ages are taken by Redis's own clock, so skew plays no part.

use std::{sync::Arc, time::Duration};

use deuce_kernel::Envelope;
use deuce_runtime::{
    Result,
    ports::{Position, RelayState},
};
use redis::{Value, cmd};

use super::{
    Stream,
    entries::{Entry, added_at, id_at},
};

impl Stream {
    /// The age of the first entry after a position; zero if there is none.
    pub async fn age_after(&self, position: Position) -> Result<Duration> {
        let mut look = redis::pipe();
        look.xrange_count(self.events(), id_at(position + 1), "+", 1).cmd("TIME");
        let (first, (seconds, micros)): (Value, (u64, u64)) = self.link.pipeline(&look).await?;
        let now = Duration::from_secs(seconds) + Duration::from_micros(micros);
        let first = Entry::all_listed(&first).first().map(Entry::position);
        Ok(first.map(|first| now.saturating_sub(added_at(first))).unwrap_or_default())
    }

    pub async fn relay_state(&self) -> Result<RelayState> {
        let mut look = redis::pipe();
        look.exists(self.key("live")).hget(self.key("relay"), "current");
        look.xlen(self.events()).cmd("TIME");
        let (live, current, entries, (now, _)): (bool, Option<u64>, u64, (u64, u64)) =
            self.link.pipeline(&look).await?;
        let behind = |current| if live { 0 } else { now.saturating_sub(current) };
        Ok(RelayState { lag: current.map(behind).map(Duration::from_secs), entries })
    }

    pub async fn recent(&self, limit: usize) -> Result<Vec<Arc<Envelope>>> {
        let last: Value = self
            .link
            .query(cmd("XREVRANGE").arg((self.events(), "+", "-", "COUNT", limit)))
            .await?;
        Ok(Entry::all_listed(&last).iter().filter_map(Entry::event).collect())
    }
}
