//! The file is read twice: once to check all of it, and once to write.

use std::{
    fs::File,
    io::{BufReader, Seek},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use deuce_backends::Backend;
use deuce_gateway::keys::{KEY_FILES, create_key_file};
use deuce_kernel::DecodeError;
use deuce_runtime::{
    maintenance::UNFINISHED_RESTORE,
    outlast_outages,
    ports::{Commit, EventStore, Record},
};

use super::{
    Contents, Options,
    format::{Entry, Reader},
};
use crate::{progress, services};

const BYTES_PER_WRITE: usize = 2 << 20;

pub async fn run(options: Options) -> Result<()> {
    let Options { file: path, storage, keys } = options;
    let refused = || format!("cannot restore {}", path.display());
    let mut file = File::open(&path).with_context(refused)?;
    let Checked { contents, checksum, key_files } = check(&file).with_context(refused)?;

    let backend = storage.open().await?;
    backend.check_format(&services::names()).await?;
    let mark = Record::json(UNFINISHED_RESTORE.to_owned(), &checksum, None)?;
    require_room(&*backend, &mark).await.with_context(refused)?;
    let keys = keys.path(&storage.data_dir);
    for (name, text) in key_files {
        if !create_key_file(&keys, &name, &text)? {
            println!("{} exists already, and stays as it is.", keys.join(name).display());
        }
    }
    for service in services::names() {
        let store = backend.store(service);
        outlast_outages("prepare a store", || store.prepare()).await?;
        outlast_outages("mark a store", || store.put_records(std::slice::from_ref(&mark))).await?;
        // They may be left from the stores that were lost, and be ahead of the backup.
        backend.discard_copies(service).await?;
    }
    file.rewind()?;
    write(&*backend, &file).await.context("the restore was interrupted; run it again")?;
    for service in services::names() {
        backend.store(service).delete_records(std::slice::from_ref(&mark.key)).await?;
    }
    println!("Restored {contents}. The services build their read models when they start.");
    Ok(())
}

struct Checked {
    contents: Contents,
    checksum: String,
    key_files: Vec<(String, String)>,
}

fn check(file: &File) -> Result<Checked> {
    let (mut reader, blueprints) = (Reader::new(BufReader::new(file))?, services::blueprints());
    let bar = progress::bar("checking", file.metadata()?.len())?;
    let (mut contents, mut key_files, mut owner) = (Contents::default(), vec![], None);
    // Damage can look like a newer version, so this waits until the checksum has been seen.
    let mut unknown = None;
    loop {
        match (reader.entry()?, owner) {
            (Entry::KeyFile { name, text }, _) if KEY_FILES.contains(&&*name) => {
                key_files.push((name, text));
            }
            (Entry::KeyFile { name, .. }, _) => {
                unknown.get_or_insert(format!("the key file {name:?} is unknown to this one"));
            }
            (Entry::Service(name), _) => {
                owner = blueprints.iter().find(|blueprint| blueprint.name() == name);
                if owner.is_none() {
                    unknown.get_or_insert(format!("the service {name:?} is unknown to this one"));
                }
            }
            (Entry::Commit(commit), Some(blueprint)) => {
                contents.events += commit.events.len();
                let errors = commit.events.iter().filter_map(|event| blueprint.reread(event).err());
                // An event that was damaged in the store is still better kept than lost.
                let mut newer = errors.filter(|error| !matches!(error, DecodeError::Payload(_)));
                unknown = unknown.or_else(|| Some(newer.next()?.to_string()));
            }
            (Entry::Record(record), Some(_)) => {
                contents.records += 1;
                record.decode().context("it is damaged")?;
            }
            (Entry::Commit(_) | Entry::Record(_), None) => {
                ensure!(unknown.is_some(), "it is damaged: an entry belongs to no service");
            }
            (Entry::End { sha256 }, _) => {
                return match unknown {
                    Some(what) => Err(anyhow!("it is from a newer Deuce: {what}")),
                    None => Ok(Checked { contents, checksum: sha256, key_files }),
                };
            }
        }
        bar.inc(reader.bytes() as u64);
    }
}

/// The stores must be empty, unless this same restore was interrupted.
async fn require_room(backend: &dyn Backend, mark: &Record) -> Result<()> {
    let (mut resumes, mut occupied) = (false, None);
    for service in services::names() {
        let store = backend.store(service);
        if let Some(found) = store.get_records(std::slice::from_ref(&mark.key)).await?.pop() {
            ensure!(found == *mark, "the store of {service} holds part of another backup");
            resumes = true;
        }
        if !store.scan(None, 1).await?.is_empty()
            || !store.list_records("", "", 1).await?.is_empty()
        {
            occupied.get_or_insert(service);
        }
    }
    match occupied {
        Some(service) if !resumes => {
            bail!("the store of {service} is not empty; choose a new --data-dir or --namespace")
        }
        _ => Ok(()),
    }
}

async fn write(backend: &dyn Backend, file: &File) -> Result<()> {
    let mut reader = Reader::new(BufReader::new(file))?;
    let bar = progress::bar("restoring", file.metadata()?.len())?;
    let mut batch = Batch::default();
    loop {
        match reader.entry()? {
            Entry::KeyFile { .. } => {}
            Entry::Service(name) => {
                batch.write().await?;
                batch.store = services::named(&name).ok().map(|service| backend.store(service));
            }
            Entry::Commit(commit) => batch.commits.push(commit),
            Entry::Record(record) => batch.records.push(record.decode()?),
            Entry::End { .. } => return batch.write().await,
        }
        bar.inc(reader.bytes() as u64);
        batch.bytes += reader.bytes();
        if batch.bytes > BYTES_PER_WRITE {
            batch.write().await?;
        }
    }
}

#[derive(Default)]
struct Batch {
    store: Option<Arc<dyn EventStore>>,
    commits: Vec<Commit>,
    records: Vec<Record>,
    bytes: usize,
}

impl Batch {
    /// Several commits of one stream may go together here, because no service is reading yet.
    async fn write(&mut self) -> Result<()> {
        let next = Self { store: self.store.clone(), ..Self::default() };
        let Self { store, commits, records, .. } = std::mem::replace(self, next);
        let Some(store) = store else { return Ok(()) };
        if !commits.is_empty() {
            let stored = outlast_outages("restore commits", || store.append(&commits)).await?;
            ensure!(!stored.contains(&false), "something else is writing to the store");
        }
        if !records.is_empty() {
            outlast_outages("restore records", || store.insert_records(&records)).await?;
        }
        Ok(())
    }
}
