//! A group's place in a log. It is saved beside the read model, so the two are lost together.

use std::{collections::VecDeque, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use deuce_runtime::{
    Result,
    ports::{Delivery, Group, Position, Subscription},
};
use futures::FutureExt;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    Logs,
    database::{Database, Durability},
    log::{Log, Stretch},
};

/// What was handled since the last save is handled again after a restart, which is harmless.
const SAVE_PAUSE: Duration = Duration::from_millis(500);
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS positions (
    consumer TEXT, source TEXT, position INTEGER NOT NULL, commit_id TEXT NOT NULL,
    PRIMARY KEY (consumer, source)
)";

/// Opens a read model. One that has seen commits which `events.db` lacks, as after that file was
/// put back from a copy, is started afresh.
pub async fn open_tables(path: &Path, logs: &Logs) -> Result<Database> {
    let tables = Database::open(path, Durability::Rebuildable)?;
    let saved = tables.write(|connection| {
        connection.execute_batch(SCHEMA)?;
        let mut all = connection.prepare("SELECT source, position, commit_id FROM positions")?;
        all.query_map([], |row| row.try_into())?.collect::<Result<Vec<(String, i64, String)>, _>>()
    });
    for (source, position, commit) in saved.await? {
        let Some(log) = logs.get(&*source) else { continue };
        let stored = log.stored_after((position as Position).saturating_sub(1), 1).await?;
        if stored.first().is_none_or(|entry| entry.commit.to_string() != commit) {
            tracing::warn!("{} is ahead of events.db, so it is being rebuilt", path.display());
            tables.write(drop_everything).await?;
            break;
        }
    }
    Ok(tables)
}

pub fn drop_everything(connection: &Connection) -> rusqlite::Result<()> {
    let mut names = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let drops =
        names.query_map([], |row| Ok(format!("DROP TABLE {};", row.get::<_, String>(0)?)))?;
    connection.execute_batch(&(drops.collect::<Result<String, _>>()? + SCHEMA))
}

pub async fn saved_position(tables: &Database, group: &Group) -> Result<Position> {
    let key = (group.name.clone(), group.source);
    let saved = tables.read(|connection| {
        let sql = "SELECT position FROM positions WHERE consumer = ? AND source = ?";
        connection.query_row(sql, key, |row| row.get::<_, i64>(0)).optional()
    });
    Ok(saved.await?.unwrap_or(0) as Position)
}

pub async fn forget(tables: &Database, group: &Group) -> Result<()> {
    let key = (group.name.clone(), group.source);
    let sql = "DELETE FROM positions WHERE consumer = ? AND source = ?";
    tables.write(move |connection| connection.execute(sql, key).map(drop)).await
}

/// Batches may be acknowledged in any order; `handled` moves only over an unbroken run of them.
#[derive(Default)]
pub struct Progress {
    pub handled: (Position, Uuid),
    delivered: VecDeque<((Position, Uuid), bool)>,
}

impl Progress {
    fn acknowledge(&mut self, position: Position) {
        for ((end, _), acknowledged) in &mut self.delivered {
            *acknowledged |= *end == position;
        }
        while let Some((end, _)) = self.delivered.pop_front_if(|(_, acknowledged)| *acknowledged) {
            self.handled = end;
        }
    }
}

pub struct LogSubscription {
    group: Group,
    log: Arc<Log>,
    tables: Database,
    progress: Arc<Mutex<Progress>>,
    delivered: Position,
    saved: (Position, Instant),
}

impl LogSubscription {
    pub async fn resume(
        group: &Group,
        log: Arc<Log>,
        tables: Database,
        progress: Arc<Mutex<Progress>>,
    ) -> Result<Self> {
        let saved = saved_position(&tables, group).await?;
        *progress.lock() = Progress { handled: (saved, Uuid::nil()), ..Progress::default() };
        Ok(Self {
            group: group.clone(),
            log,
            tables,
            progress,
            delivered: saved,
            saved: (saved, Instant::now()),
        })
    }

    async fn save_if_due(&mut self) -> Result<()> {
        let (position, commit) = self.progress.lock().handled;
        if position > self.saved.0 && self.saved.1.elapsed() > SAVE_PAUSE {
            let row =
                (self.group.name.clone(), self.group.source, position as i64, commit.to_string());
            let sql = "INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)";
            self.tables.write(move |connection| connection.execute(sql, row)).await?;
            self.saved = (position, Instant::now());
        }
        Ok(())
    }
}

#[async_trait]
impl Subscription for LogSubscription {
    async fn next(&mut self) -> Result<Option<Delivery>> {
        self.save_if_due().await?;
        let next =
            self.log.after(self.delivered, self.group.batch, |event| self.group.wants(event));
        let Some(Stretch { events, end, is_full }) = next.await? else {
            return Ok(None);
        };
        self.delivered = end.0;
        self.progress.lock().delivered.push_back((end, false));

        let progress = self.progress.clone();
        let acknowledge = async move {
            progress.lock().acknowledge(end.0);
            Ok(())
        };
        Ok(Some(Delivery { events, is_full, acknowledge: acknowledge.boxed() }))
    }
}
