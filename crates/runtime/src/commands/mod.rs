//! Executes commands: load, decide, append, and again if another writer was first.

mod context;
mod draft;
mod followed;
mod stream;
mod turns;

use std::sync::Arc;

pub use context::Context;
pub(crate) use context::{Key, KeyUsage, Publication, Unpublished};
use deuce_kernel::{Aggregate, Envelope};
use stream::stream_name;
use turns::{Ask, Turns};

use crate::{Result, Service, feed::Watch, ports::StreamPosition};

/// An aggregate's state, and how many events made it. Version 0 means that it does not exist.
#[derive(Clone, Debug, Default)]
pub struct Versioned<A> {
    pub state: Arc<A>,
    pub version: u64,
}

/// What a command did.
pub struct Outcome<A: Aggregate> {
    /// As the command left it. An aggregate with snapshots may already be further on.
    pub state: Arc<A>,
    pub version: u64,
    pub events: Vec<A::Event>,
    /// The command had been handled before, and this is the outcome of that time.
    pub replayed: bool,
    pub(crate) watch: Arc<Watch>,
}

impl Service {
    /// The aggregate as it is in the event store now.
    pub async fn load<A: Aggregate>(&self, id: &A::Id) -> Result<Versioned<A>> {
        Ok(Turns::submit(self, &id.to_string(), Ask::Latest).await?.after)
    }

    /// From memory if that has got to this version, however long ago, and else from the store.
    pub async fn load_at_least<A: Aggregate>(
        &self,
        id: &A::Id,
        version: u64,
    ) -> Result<Versioned<A>> {
        self.load_subject(&id.to_string(), version).await
    }

    async fn load_subject<A: Aggregate>(
        &self,
        subject: &str,
        version: u64,
    ) -> Result<Versioned<A>> {
        match Turns::cached(self, subject) {
            Some(cached) if cached.version >= version => Ok(cached),
            _ => Ok(Turns::submit(self, subject, Ask::AtLeast(version)).await?.after),
        }
    }

    /// Every event of one aggregate, oldest first.
    pub async fn history<A: Aggregate>(&self, id: &A::Id) -> Result<Vec<Arc<Envelope>>> {
        let start = StreamPosition { stream: stream_name::<A>(&id.to_string()), sequence: 0 };
        let commits = self.journal().load.call(start).await?;
        Ok(commits.into_iter().flat_map(|commit| commit.events).collect())
    }
}
