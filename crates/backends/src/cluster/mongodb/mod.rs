mod changes;
mod documents;
mod oplog;
pub mod snapshot;
mod store;

use std::time::Duration;

use anyhow::anyhow;
pub use changes::{Changes, Resumed};
use deuce_runtime::{Error, Result};
use mongodb::{
    Client,
    error::ErrorKind,
    options::{ClientOptions, ReadConcern, ReadPreference, WriteConcern},
};
pub use oplog::OplogWaiter;
pub use store::MongoStore;

const NAME: &str = "mongodb";
const PATIENCE: Duration = Duration::from_secs(5);

/// Durability is not the URL's to weaken.
pub async fn client(url: &str) -> anyhow::Result<Client> {
    // The driver's message can quote the URL, password and all.
    let mut options = ClientOptions::parse(url)
        .await
        .map_err(|_| anyhow!("the MongoDB URL is not valid, or its host is unknown"))?;
    let mut durable = WriteConcern::majority();
    durable.journal = Some(true);
    options.write_concern = Some(durable);
    // Every write here is safe to repeat as it is, and tracking them would cost the server dearly.
    options.retry_writes = Some(false);
    options.read_concern = Some(ReadConcern::majority());
    options.selection_criteria = Some(ReadPreference::Primary.into());
    options.server_selection_timeout.get_or_insert(Duration::from_secs(3));
    options.max_pool_size.get_or_insert(64);
    options.app_name.get_or_insert_with(|| "deuce".to_owned());
    Ok(Client::with_options(options)?)
}

/// The driver's futures must not be dropped halfway and have no time-out, so each runs as a task.
async fn run<T: Send + 'static>(
    call: impl Future<Output = mongodb::error::Result<T>> + Send + 'static,
) -> Result<T> {
    run_within(PATIENCE, call).await
}

async fn run_within<T: Send + 'static>(
    patience: Duration,
    call: impl Future<Output = mongodb::error::Result<T>> + Send + 'static,
) -> Result<T> {
    let ended = tokio::time::timeout(patience, tokio::spawn(call)).await;
    ended
        .map_err(|_| Error::unavailable(NAME, "no answer in time"))?
        .map_err(Error::internal)?
        .map_err(|error| match *error.kind {
            ErrorKind::InvalidArgument { .. } | ErrorKind::Bson(_) => Error::internal(error.kind),
            _ => Error::unavailable(NAME, error.kind),
        })
}
