//! Ends what has waited too long. A deadline is a column of the read model, so it survives a
//! restart and a wipe, and any replica can enforce it.

use std::time::Duration;

use futures::future::try_join_all;

use crate::{Blueprint, Context, Result, Service};

const PAUSE: Duration = Duration::from_secs(1);

impl Blueprint {
    /// `overdue` finds the next batch. `end` ends one of them, and says whether it still had to.
    pub fn deadlines<T, Overdue, End>(
        self,
        doing: &'static str,
        overdue: fn(Service) -> Overdue,
        end: fn(Context, T) -> End,
    ) -> Self
    where
        T: Send + 'static,
        Overdue: Future<Output = Result<Vec<T>>> + Send + 'static,
        End: Future<Output = Result<bool>> + Send + 'static,
    {
        self.every(PAUSE, doing, move |service| async move {
            while !service.is_stopping() {
                let batch = overdue(service.clone()).await?;
                if batch.is_empty() {
                    break;
                }
                // After an outage, the answers may be waiting in the stream.
                service.settle().await;
                let endings = batch.into_iter().map(|each| end(Context::new(&service), each));
                if !try_join_all(Vec::from_iter(endings)).await?.contains(&true) {
                    break;
                }
            }
            Ok(())
        })
    }
}
