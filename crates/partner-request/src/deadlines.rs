//! Ends what has waited too long. The deadlines are a column of the read model, so they survive
//! a restart, and any replica can enforce them.

use deuce_runtime::{Context, Result, Service};
use futures::future::try_join_all;

use crate::{
    domain::{Command, Request},
    queries,
};

pub async fn enforce(service: Service) -> Result<()> {
    while !service.is_stopping() {
        let overdue = queries::overdue(&service).await?;
        if overdue.is_empty() {
            break;
        }
        // After an outage, the answers may be waiting in the stream.
        service.settle().await;
        let time_outs = overdue.into_iter().map(|(id, version)| {
            let context = Context::new(&service);
            async move { context.execute::<Request>(&id, Command::TimeOut { version }).await }
        });
        if try_join_all(time_outs).await?.iter().all(|outcome| outcome.events.is_empty()) {
            break;
        }
    }
    Ok(())
}
