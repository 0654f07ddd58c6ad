//! Aggregates that are read far more often than they change. The service's own stream tells when
//! memory is out of date, so the store is seldom asked.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use deuce_kernel::{Aggregate, Event};
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::{Versioned, turns::CACHED_AGGREGATES};
use crate::{Result, Service, feed::Watch, recent::cache_of_recent};

/// The feed can miss events in an outage.
const TRUSTED_FOR: Duration = Duration::from_secs(10);

/// By subject, with the moment when the store was last asked.
struct Followed<A>(Cache<String, (Arc<Watch>, Instant)>, PhantomData<A>);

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
        if let Some((watch, asked)) = followed.0.get(&subject)
            && asked.elapsed() < TRUSTED_FOR
        {
            return self.load_subject(&subject, watch.seen()).await;
        }
        // Watched before it is loaded, so that no event falls between the two.
        let watch = (self.feed().watch(A::Event::TOPIC.aggregate, &subject), Instant::now());
        self.load(id).await.inspect(|_| followed.0.insert(subject, watch))
    }
}
