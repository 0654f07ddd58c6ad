use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

/// Every random choice of one run.
#[derive(Clone)]
pub struct Fate {
    dice: Arc<Mutex<StdRng>>,
    stormy: Arc<AtomicBool>,
}

impl Fate {
    pub fn new(seed: u64) -> Self {
        Self { dice: Arc::new(Mutex::new(StdRng::seed_from_u64(seed))), stormy: Arc::default() }
    }

    pub fn set_stormy(&self, stormy: bool) {
        self.stormy.store(stormy, Relaxed);
    }

    /// Whether a fault of this likelihood happens now. None does in a calm.
    pub fn strikes(&self, one_in: u64) -> bool {
        self.stormy.load(Relaxed) && self.pick(0..one_in) == 0
    }

    pub fn pick(&self, among: Range<u64>) -> u64 {
        self.dice.lock().unwrap().random_range(among)
    }

    pub fn shuffle<T>(&self, items: &mut [T]) {
        items.shuffle(&mut *self.dice.lock().unwrap());
    }
}
