use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use jiff::{SignedDuration, Timestamp};

/// The time that decisions are made at. By default it runs with the system's. Tests can set it.
#[derive(Clone, Debug)]
pub struct Clock {
    source: fn() -> Timestamp,
    offset_millis: Arc<AtomicI64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self::running_with(Timestamp::now)
    }
}

impl Clock {
    pub fn running_with(source: fn() -> Timestamp) -> Self {
        Self { source, offset_millis: Arc::default() }
    }

    pub fn now(&self) -> Timestamp {
        (self.source)() + SignedDuration::from_millis(self.offset_millis.load(Relaxed))
    }

    pub fn set(&self, now: Timestamp) {
        self.offset_millis.store(now.as_millisecond() - (self.source)().as_millisecond(), Relaxed);
    }
}
