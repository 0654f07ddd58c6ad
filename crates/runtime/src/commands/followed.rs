//! Aggregates that are read far more often than they change. The service's own stream tells when
//! memory is out of date, so the store is seldom asked.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use deuce_kernel::{Aggregate, Event};
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::{Versioned, turns::CACHED_AGGREGATES};
use crate::{Result, Service, feed::Watch, recent::cache_of_recent};

/// A feed that falls far behind can miss events and not know it.
const TRUSTED_FOR: Duration = Duration::from_mins(5);

/// By subject.
struct Followed<A>(Cache<String, Following>, PhantomData<A>);

/// As of the last time that the store was asked.
#[derive(Clone)]
struct Following {
    watch: Arc<Watch>,
    since: Instant,
    interruptions: u64,
}

impl<A> Default for Followed<A> {
    fn default() -> Self {
        Self(cache_of_recent(CACHED_AGGREGATES), PhantomData)
    }
}

impl Service {
    /// The aggregate as far as this replica has heard, usually from memory. For advice, and for
    /// checks that are made again on [`load`](Self::load) before anything is refused.
    pub async fn load_recent<A: Aggregate>(&self, id: &A::Id) -> Result<Versioned<A>> {
        let (followed, subject) = (self.local::<Followed<A>>(), id.to_string());
        let interruptions = self.feed().interruptions();
        if let Some(following) = followed.0.get(&subject)
            && following.interruptions == interruptions
            && following.since.elapsed() < TRUSTED_FOR
        {
            return self.load_subject(&subject, following.watch.seen()).await;
        }
        // Watched before it is loaded, so that no event falls between the two.
        let watch = self.feed().watch(A::Event::TOPIC.aggregate, &subject);
        let following = Following { watch, since: Instant::now(), interruptions };
        self.load(id).await.inspect(|_| followed.0.insert(subject, following))
    }
}
