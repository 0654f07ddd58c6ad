//! Reading every service's database as it was at one moment.

use deuce_runtime::{Error, Result};
use futures::TryStreamExt;
use mongodb::{
    Collection, Database,
    bson::{Document, Timestamp, doc},
    error::{CommandError, ErrorKind},
    options::{FindOptions, ReadConcern},
};
use serde::de::DeserializeOwned;

use super::run;
use crate::check_store_format;

const SNAPSHOT_TOO_OLD: i32 = 239;

/// The cluster time of the latest write that a majority has.
pub async fn latest_moment(database: &Database) -> Result<Timestamp> {
    let meta = database.collection::<Document>("meta");
    let moment = run(async move {
        let mut session = meta.client().start_session().snapshot(true).await?;
        meta.find_one(doc! {}).read_concern(ReadConcern::snapshot()).session(&mut session).await?;
        Ok(session.snapshot_time())
    });
    moment.await?.ok_or_else(|| Error::internal("MongoDB must run as a replica set"))
}

/// Refuses a newer format, and writes nothing.
pub async fn check_format(database: &Database) -> Result<()> {
    let meta = database.collection::<Document>("meta");
    let Some(format) = run(async move { meta.find_one(doc! { "_id": "format" }).await }).await?
    else {
        return Ok(());
    };
    let version = format.get_i64("version").or(format.get_i32("version").map(i64::from));
    let name = format!("the MongoDB database {}", database.name());
    check_store_format(&name, version.unwrap_or(i64::MAX))
}

pub async fn find_at<T>(
    moment: Timestamp,
    collection: Collection<T>,
    filter: Document,
    options: FindOptions,
) -> Result<Vec<T>>
where
    T: DeserializeOwned + Send + Sync + 'static,
{
    let reading = async move {
        let session = collection.client().start_session().snapshot(true).snapshot_time(moment);
        let mut session = session.await?;
        let find =
            collection.find(filter).with_options(options).read_concern(ReadConcern::snapshot());
        find.session(&mut session).await?.stream(&mut session).try_collect().await
    };
    let unless_too_old = async move {
        reading.await.map(Some).or_else(|error| match *error.kind {
            ErrorKind::Command(CommandError { code: SNAPSHOT_TOO_OLD, .. }) => Ok(None),
            _ => Err(error),
        })
    };
    run(unless_too_old).await?.ok_or_else(|| {
        Error::internal(
            "MongoDB has let go of the snapshot; raise its minSnapshotHistoryWindowInSeconds",
        )
    })
}
