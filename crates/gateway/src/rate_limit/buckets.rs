use std::{
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const REMEMBERED_CALLERS: usize = 50_000;

/// A token bucket for each recent caller, kept as the moment at which it is full again.
pub struct Buckets<K> {
    burst: u32,
    refill: Duration,
    by_caller: quick_cache::sync::Cache<K, Arc<Mutex<Instant>>>,
}

pub struct Token {
    full_at: Arc<Mutex<Instant>>,
    refill: Duration,
}

impl<K: Clone + Eq + Hash> Buckets<K> {
    /// Each holds `burst` tokens, and gains one every `refill`.
    pub fn new(burst: u32, refill: Duration) -> Self {
        Self { burst, refill, by_caller: quick_cache::sync::Cache::new(REMEMBERED_CALLERS) }
    }

    /// The error is the time until there is a token. A refusal does not lengthen it.
    pub fn take(&self, caller: K, now: Instant) -> Result<Token, Duration> {
        let bucket = self
            .by_caller
            .get_or_insert_with(&caller, || Ok::<_, Duration>(Arc::new(now.into())))?;
        let mut full_at = bucket.lock();
        let later = now.max(*full_at) + self.refill;
        let wait = later.saturating_duration_since(now + self.refill * self.burst);
        if !wait.is_zero() {
            return Err(wait);
        }
        *full_at = later;
        drop(full_at);
        Ok(Token { full_at: bucket, refill: self.refill })
    }
}

impl Token {
    pub fn give_back(self) {
        *self.full_at.lock() -= self.refill;
    }
}
