//! One SQLite file: a thread that writes, and a few connections that read.

mod upkeep;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::Duration,
};

use async_trait::async_trait;
use deuce_runtime::{Error, Result, ports::Dependency};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::{Semaphore, oneshot};

const NAME: &str = "sqlite";
const READERS: usize = 4;
/// Twice the usual, which halves the system calls. A file keeps the size that it was made with.
const PAGE_BYTES: usize = 8 << 10;
const HEAP_KIB: usize = 48 << 10;

#[derive(Clone, Copy)]
pub enum Durability {
    EveryCommit,
    /// A power cut may cost the last transactions, but never part of one or an earlier one.
    Rebuildable,
}

#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    path: PathBuf,
    writes: mpsc::Sender<Box<dyn Write>>,
    idle_readers: Mutex<Vec<Connection>>,
    reader_places: Arc<Semaphore>,
    /// SQLite refuses a second checkpoint rather than let it wait.
    checkpointing: Arc<tokio::sync::Mutex<()>>,
}

trait Write: Send {
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()>;
    fn finish(self: Box<Self>, committed: Result<()>);
}

struct PendingWrite<F, T, C> {
    run: Option<F>,
    value: Option<T>,
    finish: C,
}

impl<F, T: Send, C> Write for PendingWrite<F, T, C>
where
    F: FnOnce(&Connection) -> rusqlite::Result<T> + Send,
    C: FnOnce(Result<T>) + Send,
{
    fn run(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        self.value = self.run.take().map(|run| run(connection)).transpose()?;
        Ok(())
    }

    fn finish(self: Box<Self>, committed: Result<()>) {
        let Self { finish, value, .. } = *self;
        finish(committed.map(|()| value.expect("a committed write has run")));
    }
}

impl Database {
    pub fn open(path: &Path, durability: Durability) -> Result<Self> {
        // Events are appended at the end, whereas an index of a read model changes all over.
        let (synchronous, cache_kib) = match durability {
            Durability::EveryCommit => ("FULL", HEAP_KIB / 6),
            Durability::Rebuildable => ("NORMAL", HEAP_KIB),
        };
        let writer = connect(path).map_err(failure)?;
        // The heap limit is for the whole process, so the busiest file gets most of the cache.
        // At that limit, a transaction would write its pages out early unless told to wait.
        let settings = format!(
            "PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = WAL; \
             PRAGMA synchronous = {synchronous}; PRAGMA secure_delete = ON; \
             PRAGMA wal_autocheckpoint = 2000; PRAGMA cache_size = -{cache_kib}; \
             PRAGMA cache_spill = -{HEAP_KIB}; PRAGMA soft_heap_limit = {};",
            HEAP_KIB << 10
        );
        writer.execute_batch(&settings).map_err(failure)?;
        let (writes, waiting) = mpsc::channel();
        let thread = std::thread::Builder::new().name("sqlite-writer".to_owned());
        thread.spawn(move || write_in_groups(writer, &waiting)).map_err(Error::internal)?;
        let reader_places = Arc::new(Semaphore::new(READERS));
        Ok(Self(Arc::new(Shared {
            path: path.to_owned(),
            writes,
            idle_readers: Mutex::default(),
            reader_places,
            checkpointing: Arc::default(),
        })))
    }

    /// The file as it is now, however long it is read and whoever writes to it. Writes fail.
    pub fn frozen(path: &Path) -> Result<Self> {
        let reader = connect(path).map_err(failure)?;
        // A transaction takes its snapshot at its first read.
        reader.execute_batch("BEGIN").map_err(failure)?;
        reader.query_row("SELECT COUNT(*) FROM sqlite_schema", [], |_| Ok(())).map_err(failure)?;
        Ok(Self(Arc::new(Shared {
            path: path.to_owned(),
            writes: mpsc::channel().0,
            idle_readers: Mutex::new(vec![reader]),
            reader_places: Arc::new(Semaphore::new(1)),
            checkpointing: Arc::default(),
        })))
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = self.0.clone();
        let place = shared.reader_places.clone().acquire_owned().await.map_err(Error::internal)?;
        let reading = tokio::task::spawn_blocking(move || {
            let idle = shared.idle_readers.lock().pop();
            let connection = idle.map_or_else(|| connect(&shared.path), Ok)?;
            let answer = query(&connection);
            shared.idle_readers.lock().push(connection);
            drop(place);
            answer
        });
        reading.await.map_err(Error::internal)?.map_err(failure)
    }

    pub async fn write<T: Send + 'static>(
        &self,
        run: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write_then(run, |value| value).await
    }

    /// `committed` runs on the writer's thread, so in the order of the writes.
    pub async fn write_then<T: Send + 'static, U: Send + 'static>(
        &self,
        run: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
        committed: impl FnOnce(T) -> U + Send + 'static,
    ) -> Result<U> {
        let (caller, answer) = oneshot::channel();
        let finish = move |written: Result<T>| drop(caller.send(written.map(committed)));
        self.0.writes.send(Box::new(PendingWrite { run: Some(run), value: None, finish })).ok();
        self.copy_the_wal_soon();
        answer.await.map_err(|_| Error::internal("the SQLite writer has stopped"))?
    }
}

#[async_trait]
impl Dependency for Database {
    fn name(&self) -> &'static str {
        NAME
    }

    async fn ping(&self) -> Result<()> {
        self.read(|connection| connection.query_row("PRAGMA schema_version", [], |_| Ok(()))).await
    }

    async fn scrub(&self) -> Result<()> {
        self.scrub_tables("%".to_owned()).await
    }
}

/// Whatever is waiting goes into one transaction, so all services share each sync to disk.
fn write_in_groups(mut connection: Connection, waiting: &mpsc::Receiver<Box<dyn Write>>) {
    while let Ok(first) = waiting.recv() {
        let mut group: Vec<_> = std::iter::once(first).chain(waiting.try_iter()).collect();
        let committed = connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .and_then(|transaction| {
                group.iter_mut().try_for_each(|write| write.run(&transaction))?;
                transaction.commit()
            });
        let committed = committed.map_err(failure);
        group.into_iter().for_each(|write| write.finish(committed.clone()));
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(3))?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

fn failure(error: rusqlite::Error) -> Error {
    use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};
    match error.sqlite_error_code() {
        Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure) => {
            Error::unavailable(NAME, error)
        }
        _ => Error::internal(error),
    }
}
