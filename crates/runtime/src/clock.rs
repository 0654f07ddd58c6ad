use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use jiff::{SignedDuration, Timestamp};

/// The time that decisions are made at. It runs with the system's, and tests can set it.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    offset_millis: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        Timestamp::now() + SignedDuration::from_millis(self.offset_millis.load(Relaxed))
    }

    pub fn set(&self, now: Timestamp) {
        self.offset_millis.store(now.as_millisecond() - Timestamp::now().as_millisecond(), Relaxed);
    }
}
