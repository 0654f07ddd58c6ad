//! Tells those who wait when an aggregate's events appear on the service's own stream, whichever
//! replica wrote them.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

use deuce_kernel::Envelope;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Default)]
pub(crate) struct Feed {
    hasher: RandomState,
    watched: Mutex<HashMap<u64, Weak<Watch>>>,
    interruptions: AtomicU64,
}

impl Feed {
    /// Says that events may have been missed.
    pub fn interrupt(&self) {
        self.interruptions.fetch_add(1, SeqCst);
    }

    pub fn interruptions(&self) -> u64 {
        self.interruptions.load(SeqCst)
    }

    pub fn watch(self: &Arc<Self>, aggregate: &str, subject: &str) -> Arc<Watch> {
        let key = self.hasher.hash_one((aggregate, subject));
        let mut watched = self.watched.lock();
        let shared = watched.entry(key).or_default();
        shared.upgrade().unwrap_or_else(|| {
            let watch = Watch { feed: self.clone(), key, seen: 0.into(), moved: Notify::new() };
            let watch = Arc::new(watch);
            *shared = Arc::downgrade(&watch);
            watch
        })
    }

    pub fn announce(&self, events: &[Arc<Envelope>]) {
        // Newest first, so that a burst on one aggregate wakes its watchers once.
        for event in events.iter().rev() {
            let key = self.hasher.hash_one((&*event.aggregate, &*event.subject));
            let Some(watch) = self.watched.lock().get(&key).and_then(Weak::upgrade) else {
                continue;
            };
            if watch.seen.fetch_max(event.version, SeqCst) < event.version {
                watch.moved.notify_waiters();
            }
        }
    }
}

/// Sees the versions that are published after it was made.
pub(crate) struct Watch {
    feed: Arc<Feed>,
    key: u64,
    seen: AtomicU64,
    moved: Notify,
}

impl Watch {
    /// The latest version, or 0.
    pub fn seen(&self) -> u64 {
        self.seen.load(SeqCst)
    }

    /// Waits for this version or a later one, and says which it was.
    pub async fn reach(&self, version: u64) -> u64 {
        loop {
            let (moved, seen) = (self.moved.notified(), self.seen());
            if seen >= version {
                return seen;
            }
            moved.await;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watched = self.feed.watched.lock();
        // A new watch may have taken this one's place.
        if watched.get(&self.key).is_some_and(|watch| watch.strong_count() == 0) {
            watched.remove(&self.key);
        }
    }
}
