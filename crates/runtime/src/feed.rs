//! Tells those who wait when an aggregate's events appear on the service's own stream, whichever
//! replica wrote them.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use deuce_kernel::Envelope;
use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Feed {
    hasher: RandomState,
    watched: Mutex<HashMap<u64, watch::Sender<u64>>>,
}

impl Feed {
    pub fn watch(self: &Arc<Self>, aggregate: &str, subject: &str) -> Watch {
        let key = self.hasher.hash_one((aggregate, subject));
        let versions = self.watched.lock().entry(key).or_default().subscribe();
        Watch { feed: self.clone(), key, versions: Some(versions) }
    }

    pub fn announce(&self, events: &[Arc<Envelope>]) {
        let watched = self.watched.lock();
        // Newest first, so that a burst on one aggregate wakes its watchers once.
        for event in events.iter().rev() {
            let key = self.hasher.hash_one((&*event.aggregate, &*event.subject));
            if let Some(versions) = watched.get(&key).filter(|seen| *seen.borrow() < event.version)
            {
                versions.send_replace(event.version);
            }
        }
    }
}

/// Sees the versions that are published after it was made.
pub(crate) struct Watch {
    feed: Arc<Feed>,
    key: u64,
    /// Only `None` while being dropped, which must happen under the feed's lock.
    versions: Option<watch::Receiver<u64>>,
}

impl Watch {
    /// Waits for this version or a later one, and says which it was.
    pub async fn reach(&mut self, version: u64) -> u64 {
        let versions = self.versions.as_mut().expect("present until dropped");
        *versions.wait_for(|seen| *seen >= version).await.expect("the feed keeps what is watched")
    }
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        Self { feed: self.feed.clone(), key: self.key, versions: self.versions.clone() }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watched = self.feed.watched.lock();
        self.versions = None;
        if watched.get(&self.key).is_some_and(watch::Sender::is_closed) {
            watched.remove(&self.key);
        }
    }
}
