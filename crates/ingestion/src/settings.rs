use std::sync::OnceLock;

use deuce_runtime::{Blueprint, Service};

use crate::ImportSaga;

/// What an operator can tune.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How many calls one step of a task has under way at once.
    pub concurrency: usize,
    /// How many rows go into one call, up to 1,000. Other callers may have to wait for one such.
    pub batch: usize,
    /// The sagas that no document may run.
    pub off: Vec<ImportSaga>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { concurrency: 2, batch: 1_000, off: vec![] }
    }
}

impl Settings {
    pub fn apply(self, blueprint: Blueprint) -> Blueprint {
        blueprint.before_serving(move |service| {
            service.local::<OnceLock<Self>>().get_or_init(|| self.clone());
            std::future::ready(Ok(()))
        })
    }

    pub(crate) fn of(service: &Service) -> Self {
        service.local::<OnceLock<Self>>().get().cloned().unwrap_or_default()
    }
}
