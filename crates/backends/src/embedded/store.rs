use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use deuce_runtime::{
    Result,
    ports::{Commit, Dependency, EventStore, Position, Record, StreamPosition},
};
use jiff::Timestamp;
use rusqlite::{
    Connection, OptionalExtension, Params, params,
    types::{Type, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{
    database::Database,
    log::{Entry, Log},
};
use crate::{STORE_FORMAT, check_store_format, end_of, mark_of};

/// `@` stands for the service, so that each has tables of its own.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS @_commits (
        position INTEGER PRIMARY KEY,
        stream TEXT NOT NULL,
        sequence INTEGER NOT NULL,
        id TEXT NOT NULL,
        events TEXT NOT NULL,
        receipts TEXT NOT NULL,
        keys TEXT NOT NULL,
        UNIQUE (stream, sequence)
    );
    CREATE TABLE IF NOT EXISTS @_keys (key TEXT, position INTEGER, PRIMARY KEY (key, position)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS @_records (key TEXT PRIMARY KEY, value BLOB NOT NULL, expires_at INTEGER);
    CREATE INDEX IF NOT EXISTS @_records_by_expiry ON @_records (expires_at) WHERE expires_at IS NOT NULL;";
const LAST_POSITION: &str = "SELECT COALESCE(MAX(position), 0) FROM @_commits";

pub struct SqliteStore(pub Arc<Log>);

/// One service's tables in `events.db`.
#[derive(Clone)]
pub struct Tables(Arc<str>);

impl Tables {
    fn sql(&self, template: &str) -> String {
        template.replace('@', &self.0)
    }

    pub fn commits(
        &self,
        connection: &Connection,
        clauses: &str,
        values: impl Params,
    ) -> rusqlite::Result<Vec<(Position, Commit)>> {
        let sql = self.sql(&format!(
            "SELECT position, stream, sequence, id, events, receipts, keys FROM @_commits {clauses}"
        ));
        let commit = |row: &rusqlite::Row| {
            let commit = Commit {
                stream: row.get(1)?,
                sequence: row.get::<_, i64>(2)? as u64,
                id: row.get_ref(3)?.as_str()?.parse().map_err(|error| unreadable(3, error))?,
                events: json(row, 4)?,
                receipts: json(row, 5)?,
                keys: json(row, 6)?,
            };
            Ok((row.get::<_, i64>(0)? as Position, commit))
        };
        connection.prepare_cached(&sql)?.query_map(values, commit)?.collect()
    }

    fn records(
        &self,
        connection: &Connection,
        clauses: &str,
        values: impl Params,
    ) -> rusqlite::Result<Vec<Record>> {
        let sql = self.sql(&format!("SELECT key, value, expires_at FROM @_records {clauses}"));
        let record = |row: &rusqlite::Row| {
            let expires_at =
                row.get::<_, Option<i64>>(2)?.and_then(|at| Timestamp::from_millisecond(at).ok());
            Ok(Record { key: row.get(0)?, value: row.get(1)?, expires_at })
        };
        connection.prepare_cached(&sql)?.query_map(values, record)?.collect()
    }
}

fn json<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| unreadable(column, error))
}

fn add_json(text: &mut Vec<u8>, value: &impl Serialize) -> Result<Range<usize>> {
    let start = text.len();
    serde_json::to_writer(&mut *text, value)?;
    Ok(start..text.len())
}

fn unreadable(
    column: usize,
    error: impl std::error::Error + Send + Sync + 'static,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(error))
}

impl SqliteStore {
    pub async fn open_log(events: &Database, service: &str) -> Result<Log> {
        let format = events
            .read(|connection| connection.query_row("PRAGMA user_version", [], |row| row.get(0)));
        check_store_format("events.db", format.await?)?;
        let tables = Tables(service.replace('-', "_").into());
        let schema = tables.sql(&format!("{SCHEMA} PRAGMA user_version = {STORE_FORMAT};"));
        let last = tables.sql(LAST_POSITION);
        let last = events.write(move |connection| {
            connection.execute_batch(&schema)?;
            connection.query_row(&last, [], |row| row.get::<_, i64>(0))
        });
        Ok(Log::new(events.clone(), tables, last.await? as Position))
    }

    /// Whichever process wrote it.
    pub async fn last_position(&self) -> Result<Position> {
        let sql = self.0.tables.sql(LAST_POSITION);
        let last = move |connection: &Connection| connection.query_row(&sql, [], |row| row.get(0));
        Ok(self.0.events.read::<i64>(last).await? as Position)
    }

    /// Runs one query for each input, all on one connection.
    async fn read_each<In: Clone + Send + 'static, Out: Send + 'static>(
        &self,
        inputs: &[In],
        query: fn(&Tables, &Connection, &In) -> rusqlite::Result<Vec<Out>>,
    ) -> Result<Vec<Out>> {
        let (tables, inputs) = (self.0.tables.clone(), inputs.to_vec());
        let all = move |connection: &Connection| {
            let _one_snapshot = connection
                .is_autocommit()
                .then(|| connection.unchecked_transaction())
                .transpose()?;
            inputs
                .iter()
                .map(|input| query(&tables, connection, input))
                .collect::<rusqlite::Result<Vec<_>>>()
        };
        Ok(self.0.events.read(all).await?.into_iter().flatten().collect())
    }

    /// For each row, whether it changed anything.
    async fn write_each<P: Params + Send + 'static>(
        &self,
        template: &str,
        rows: Vec<P>,
    ) -> Result<Vec<bool>> {
        let sql = self.0.tables.sql(template);
        let all = move |connection: &Connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            rows.into_iter().map(|row| Ok(statement.execute(row)? > 0)).collect()
        };
        self.0.events.write(all).await
    }
}

fn record_rows(records: &[Record]) -> Vec<(String, Vec<u8>, Option<i64>)> {
    let row = |record: &Record| {
        (record.key.clone(), record.value.clone(), record.expires_at.map(Timestamp::as_millisecond))
    };
    records.iter().map(row).collect()
}

/// Each commit once, in the order in which they were stored.
fn in_order(mut commits: Vec<(Position, Commit)>) -> Vec<Commit> {
    commits.sort_by_key(|(position, _)| *position);
    commits.dedup_by_key(|(position, _)| *position);
    commits.into_iter().map(|(_, commit)| commit).collect()
}

#[async_trait]
impl Dependency for SqliteStore {
    fn name(&self) -> &'static str {
        self.0.events.name()
    }

    async fn ping(&self) -> Result<()> {
        self.0.events.ping().await
    }

    async fn scrub(&self) -> Result<()> {
        self.0.events.scrub_tables(self.0.tables.sql("@_records")).await
    }
}

#[async_trait]
impl EventStore for SqliteStore {
    /// Opening the file has done it.
    async fn prepare(&self) -> Result<()> {
        Ok(())
    }

    async fn append(&self, commits: &[Commit]) -> Result<Vec<bool>> {
        // All the batch's text goes to the writer's thread in one buffer.
        let (mut text, mut rows) = (Vec::with_capacity(commits.len() << 10), vec![]);
        for commit in commits {
            let json = [
                add_json(&mut text, &commit.events)?,
                add_json(&mut text, &commit.receipts)?,
                add_json(&mut text, &commit.keys)?,
            ];
            let (keys, events) = (commit.keys.clone(), commit.events.clone());
            rows.push((commit.position(), commit.id, json, keys, events));
        }
        let log = self.0.clone();
        let tables = log.tables.clone();
        let insert = move |connection: &Connection| {
            let prepare = |template| connection.prepare_cached(&tables.sql(template));
            let mut add_commit =
                prepare("INSERT OR IGNORE INTO @_commits VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
            let mut add_key = prepare("INSERT OR IGNORE INTO @_keys VALUES (?, ?)")?;
            let mut holder =
                prepare("SELECT 1 FROM @_commits WHERE stream = ? AND sequence = ? AND id = ?")?;
            let (mut stored, mut entries) = (vec![], vec![]);
            for (StreamPosition { stream, sequence }, id, json, keys, events) in rows {
                let (sequence, id_text) = (sequence as i64, id.to_string());
                let json = json.map(|part| ValueRef::Text(&text[part]));
                if add_commit
                    .execute(params![stream, sequence, id_text, json[0], json[1], json[2]])?
                    == 0
                {
                    stored.push(
                        holder
                            .query_row((stream, sequence, id_text), |_| Ok(()))
                            .optional()?
                            .is_some(),
                    );
                    continue;
                }
                let position = connection.last_insert_rowid();
                keys.iter().try_for_each(|key| add_key.execute((key, position)).map(drop))?;
                stored.push(true);
                entries.push(Entry { position: position as Position, commit: id, events });
            }
            Ok((stored, entries))
        };
        let publish = move |(stored, entries)| {
            log.publish(entries);
            stored
        };
        self.0.events.write_then(insert, publish).await
    }

    async fn load(&self, after: &[StreamPosition]) -> Result<Vec<Commit>> {
        let commits = self.read_each(after, |tables, connection, after| {
            tables.commits(
                connection,
                "WHERE stream = ? AND sequence > ?",
                (&after.stream, after.sequence as i64),
            )
        });
        Ok(in_order(commits.await?))
    }

    async fn find(&self, keys: &[String]) -> Result<Vec<Commit>> {
        let commits = self.read_each(keys, |tables, connection, key| {
            tables.commits(connection, "JOIN @_keys USING (position) WHERE key = ?", [key])
        });
        Ok(in_order(commits.await?))
    }

    async fn scan(&self, after: Option<&StreamPosition>, limit: usize) -> Result<Vec<Commit>> {
        let (stream, sequence) =
            after.map_or((String::new(), 0), |after| (after.stream.clone(), after.sequence));
        let page = [(stream, sequence as i64, limit as i64)];
        let commits = self.read_each(&page, |tables, connection, page| {
            let clauses = "WHERE (stream, sequence) > (?, ?) ORDER BY stream, sequence LIMIT ?";
            tables.commits(connection, clauses, page.clone())
        });
        Ok(commits.await?.into_iter().map(|(_, commit)| commit).collect())
    }

    /// A part at a time, so that commands get their turns on the connections.
    async fn search(&self, saga: Uuid, limit: usize) -> Result<Vec<Commit>> {
        const PART: usize = 2000;
        let mut found = vec![];
        for start in (0..=self.0.last() as i64).step_by(PART) {
            let (tables, values) =
                (self.0.tables.clone(), (start, start + PART as i64, mark_of(saga)));
            let clauses = "WHERE position >= ? AND position < ? AND instr(events, ?)";
            found.extend(
                self.0
                    .events
                    .read(move |connection| tables.commits(connection, clauses, values))
                    .await?,
            );
            if found.len() >= limit {
                break;
            }
        }
        found.truncate(limit);
        Ok(in_order(found))
    }

    async fn get_records(&self, keys: &[String]) -> Result<Vec<Record>> {
        self.read_each(keys, |tables, connection, key| {
            tables.records(connection, "WHERE key = ?", [key])
        })
        .await
    }

    async fn list_records(&self, prefix: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        let page = [(prefix.max(after).to_owned(), after.to_owned(), end_of(prefix), limit as i64)];
        self.read_each(&page, |tables, connection, page| {
            tables.records(
                connection,
                "WHERE key >= ? AND key != ? AND key < ? ORDER BY key LIMIT ?",
                page.clone(),
            )
        })
        .await
    }

    async fn put_records(&self, records: &[Record]) -> Result<()> {
        self.write_each("INSERT OR REPLACE INTO @_records VALUES (?, ?, ?)", record_rows(records))
            .await
            .map(drop)
    }

    async fn insert_records(&self, records: &[Record]) -> Result<Vec<bool>> {
        self.write_each("INSERT OR IGNORE INTO @_records VALUES (?, ?, ?)", record_rows(records))
            .await
    }

    async fn delete_records(&self, keys: &[String]) -> Result<()> {
        self.write_each(
            "DELETE FROM @_records WHERE key = ?",
            keys.iter().map(|key| [key.clone()]).collect(),
        )
        .await
        .map(drop)
    }

    async fn delete_expired_records(&self, now: Timestamp) -> Result<()> {
        self.write_each("DELETE FROM @_records WHERE expires_at <= ?", vec![[now.as_millisecond()]])
            .await
            .map(drop)
    }
}
