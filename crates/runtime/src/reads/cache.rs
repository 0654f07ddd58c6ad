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
    pub async fn get(
        &self,
        reads: &Reads,
        key: K,
        query: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        if let Some((_, value)) = self.0.get(&key).filter(|(epoch, _)| *epoch == reads.epoch) {
            return Ok(value);
        }
        let value = query.await?;
        self.0.insert(key, (reads.epoch, value.clone()));
        Ok(value)
    }
}
