//! Removes the traces that deleted records and replaced rows leave in Deuce's own files.

use std::time::Duration;

use futures::future::try_join_all;
use parking_lot::Mutex;
use tokio::time::Instant;
use uuid::Uuid;

use crate::{Blueprint, Result, Service};

const DUE: &str = "maintenance/scrub/";
/// Writes pause during a scrub, so the next must wait this many times as long as it took.
const REST: u32 = 20;

/// Where a service keeps personal data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Personal {
    InRecords,
    InRecordsAndTables,
}

#[derive(Default)]
struct RestsUntil(Mutex<Option<Instant>>);

impl Blueprint {
    /// Carries out what [`Service::scrub_soon`] asks for.
    pub fn scrubs(self, personal: Personal) -> Self {
        self.every(Duration::from_secs(1), "scrub erased data", move |service| {
            service.scrub_if_due(personal)
        })
    }
}

impl Service {
    /// A scrub rewrites whole tables, so it is for erasures, and one serves all who asked before.
    pub async fn scrub_soon(&self) -> Result<()> {
        self.records().put(format!("{DUE}{}", Uuid::now_v7()), &()).await
    }

    async fn scrub_if_due(self, personal: Personal) -> Result<()> {
        let rests_until = self.local::<RestsUntil>();
        if *rests_until.0.lock() > Some(Instant::now()) {
            return Ok(());
        }
        let due = self.records().list(DUE, "", 10_000).await?;
        if due.is_empty() {
            return Ok(());
        }
        self.read().await?;
        let began = Instant::now();
        let scrubbed = async {
            self.ports().store.scrub().await?;
            match personal {
                Personal::InRecords => Ok(()),
                Personal::InRecordsAndTables => self.ports().read_model.scrub().await,
            }
        };
        let scrubbed = scrubbed.await;
        *rests_until.0.lock() = Some(Instant::now() + began.elapsed() * REST);
        scrubbed?;
        try_join_all(due.into_iter().map(|asked| self.records().delete(asked.key))).await.map(drop)
    }
}
