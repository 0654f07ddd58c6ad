use std::hash::Hash;

use futures::TryFutureExt;

use super::Reads;
use crate::Result;

/// Remembers up to `CAPACITY` query results, each until the next event of the topics that its
/// [`Reads`] waited for. The stream's head tells, so every replica drops it at the same moment.
///
/// Keep one in [`Service::local`](crate::Service::local).
pub struct Cache<K, V, const CAPACITY: usize>(quick_cache::sync::Cache<K, (u64, V)>);

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> Default for Cache<K, V, CAPACITY> {
    fn default() -> Self {
        Self(quick_cache::sync::Cache::new(CAPACITY))
    }
}

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> Cache<K, V, CAPACITY> {
    /// That nothing was found is not remembered.
    pub async fn find<F>(
        &self,
        reads: &Reads,
        key: K,
        query: impl FnOnce() -> F,
    ) -> Result<Option<V>>
    where
        F: Future<Output = Result<Option<V>>>,
    {
        if let Some((_, value)) = self.0.get(&key).filter(|(epoch, _)| *epoch == reads.epoch) {
            return Ok(Some(value));
        }
        // Boxed, as it is rare and would make every request's future larger.
        let found = Box::pin(query()).await?;
        Ok(found.inspect(|value| self.0.insert(key, (reads.epoch, value.clone()))))
    }

    pub async fn get<F>(&self, reads: &Reads, key: K, query: impl FnOnce() -> F) -> Result<V>
    where
        F: Future<Output = Result<V>>,
    {
        let found = self.find(reads, key, || query().map_ok(Some)).await?;
        Ok(found.expect("the query always has a result"))
    }
}
