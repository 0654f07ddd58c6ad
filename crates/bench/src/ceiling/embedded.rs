//! SQLite with a synced write-ahead log, and one commit for all who wait.

use anyhow::{Result, ensure};
use rusqlite::Connection;
use tokio::sync::mpsc::UnboundedReceiver;

use super::{EVENTS_PER_SAGA, LARGEST_BATCH, Saga, event};

pub fn serve(mut queue: UnboundedReceiver<Saga>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut database = Connection::open(folder.path().join("events.db"))?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4000;
         CREATE TABLE events (position INTEGER PRIMARY KEY, event TEXT NOT NULL)",
    )?;
    let (event, mut sagas) = (event(), vec![]);
    while queue.blocking_recv_many(&mut sagas, LARGEST_BATCH) > 0 {
        let (tail, count) = (database.last_insert_rowid(), sagas.len() * EVENTS_PER_SAGA);
        let commit = database.transaction()?;
        for _ in 0..count {
            commit.prepare_cached("INSERT INTO events (event) VALUES (?)")?.execute([&event])?;
        }
        commit.commit()?;

        let mut read = database.prepare_cached("SELECT event FROM events WHERE position > ?")?;
        let events: Vec<String> =
            read.query_map([tail], |row| row.get(0))?.collect::<Result<_, _>>()?;
        ensure!(events.len() == count, "the tail has {} of {count} events", events.len());
        for saga in sagas.drain(..) {
            saga.send(()).ok();
        }
    }
    Ok(())
}
