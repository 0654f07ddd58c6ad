//! Keeps the write-ahead log short, and erased data out of both files.

use std::{sync::Arc, time::Duration};

use deuce_runtime::{Error, Result};
use rusqlite::Connection;

use super::{Database, NAME, connect, failure};

const COPY_PAUSE: Duration = Duration::from_millis(20);
const PAGES_WORTH_COPYING: i64 = 500;

impl Database {
    /// The writer stands still during its own checkpoint, so most of that work is done beside it.
    pub(super) fn copy_the_wal_soon(&self) {
        let Ok(turn) = self.0.checkpointing.clone().try_lock_owned() else { return };
        let shared = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            tokio::time::sleep(COPY_PAUSE).await;
            let Some(database) = shared.upgrade().map(Self) else { return };
            // What fails here is left to the writer.
            database.read(copy_the_wal).await.ok();
            drop(turn);
        });
    }

    /// Rewrites the tables whose names are `LIKE` this. `secure_delete` zeroes a row and a freed
    /// page, but not a copy left when a row was moved. `VACUUM` would use the system's temp folder.
    pub async fn scrub_tables(&self, like: String) -> Result<()> {
        let _turn = self.0.checkpointing.lock().await;
        // While a backup reads, this fails at once and not after the work.
        self.empty_the_wal().await?;
        let rewriting = self.write(move |connection| {
            let names = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE ?";
            let rewrite = |row: &rusqlite::Row| {
                Ok(format!(
                    "CREATE TABLE kept AS SELECT * FROM {0}; DELETE FROM {0}; \
                     INSERT INTO {0} SELECT * FROM kept; DROP TABLE kept;",
                    row.get_ref(0)?.as_str()?
                ))
            };
            let script: rusqlite::Result<String> =
                connection.prepare(names)?.query_map([like], rewrite)?.collect();
            connection.execute_batch(&script?)
        });
        rewriting.await?;
        self.empty_the_wal().await
    }

    /// The write-ahead log keeps old pages. A long reader, such as a backup, makes this an outage.
    async fn empty_the_wal(&self) -> Result<()> {
        let path = self.0.path.clone();
        let is_busy = tokio::task::spawn_blocking(move || {
            let connection = connect(&path)?;
            // Writes wait for as long as this does.
            connection.busy_timeout(Duration::from_millis(200))?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        });
        match is_busy.await.map_err(Error::internal)?.map_err(failure)? {
            true => Err(Error::unavailable(NAME, "a reader still needs the write-ahead log")),
            false => Ok(()),
        }
    }
}

fn copy_the_wal(connection: &Connection) -> rusqlite::Result<()> {
    let pages_left = |row: &rusqlite::Row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?);
    let checkpoint = |mode: &str| {
        connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], pages_left)
    };
    if checkpoint("NOOP")? >= PAGES_WORTH_COPYING {
        // SQLite syncs the file only if nothing was committed meanwhile, as in a short second pass.
        checkpoint("PASSIVE")?;
        checkpoint("PASSIVE")?;
    }
    Ok(())
}
