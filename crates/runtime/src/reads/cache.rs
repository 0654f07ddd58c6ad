use std::hash::Hash;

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
    pub async fn get<F>(&self, reads: &Reads, key: K, query: impl FnOnce() -> F) -> Result<V>
    where
        F: Future<Output = Result<V>>,
    {
        match self.recall(reads, &key) {
            Some(value) => Ok(value),
            // Boxed, as it is rare and would make every request's future larger.
            None => Ok(self.remember(reads, key, Box::pin(query()).await?)),
        }
    }

    /// The same, but that nothing was found is not remembered.
    pub async fn find<F>(
        &self,
        reads: &Reads,
        key: K,
        query: impl FnOnce() -> F,
    ) -> Result<Option<V>>
    where
        F: Future<Output = Result<Option<V>>>,
    {
        match self.recall(reads, &key) {
            Some(value) => Ok(Some(value)),
            None => Ok(Box::pin(query()).await?.map(|value| self.remember(reads, key, value))),
        }
    }

    fn recall(&self, reads: &Reads, key: &K) -> Option<V> {
        self.0.get(key).filter(|(epoch, _)| *epoch == reads.epoch).map(|(_, value)| value)
    }

    fn remember(&self, reads: &Reads, key: K, value: V) -> V {
        self.0.insert(key, (reads.epoch, value.clone()));
        value
    }
}
