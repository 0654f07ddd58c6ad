use std::hash::Hash;

use quick_cache::{OptionsBuilder, UnitWeighter, sync::Cache};

/// A cache for what is used again soon after it first came. By default, a full one would leave
/// newcomers only 3% of its room.
pub fn cache_of_recent<K: Eq + Hash, V: Clone>(capacity: usize) -> Cache<K, V> {
    let options = OptionsBuilder::new()
        .weight_capacity(capacity as u64)
        .estimated_items_capacity(capacity)
        .hot_allocation(0.5)
        .build()
        .expect("the options are valid");
    Cache::with_options(options, UnitWeighter, <_>::default(), <_>::default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_still_holds_what_came_a_moment_ago() {
        let cache = cache_of_recent(40_000);
        (0..100_000).for_each(|key| cache.insert(key, ()));
        assert!((98_000..100_000).all(|key| cache.contains_key(&key)));
    }
}
