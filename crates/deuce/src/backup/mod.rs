//! `deuce backup` and `deuce restore`.
//!
//! A backup is every store as of one moment, which is what a power cut at that moment would have
//! left. Sagas that were under way go on after the restore.

mod format;
mod restore;

use std::{
    fmt,
    io::{BufWriter, Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use deuce_audit::{Commits, People, Records};
use deuce_backends::Backend;
use deuce_gateway::keys::read_key_files;
use deuce_runtime::maintenance::UNFINISHED_RESTORE;
use format::{Entry, Writer};
use jiff::Timestamp;
pub use restore::run as restore;
use tempfile::NamedTempFile;

use crate::{keys::Folder, progress, services, storage::Storage};

#[derive(Args)]
pub struct Options {
    /// The backup. `deuce backup -` writes it to standard output
    #[arg(env = "DEUCE_FILE")]
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    keys: Folder,
}

#[derive(Default)]
struct Contents {
    events: usize,
    records: usize,
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} events and {} records", self.events, self.records)
    }
}

pub async fn run(options: Options) -> Result<()> {
    let Options { file, storage, keys } = options;
    let backend = storage.open_beside().await?;
    let key_files = read_key_files(&keys.path(&storage.data_dir))?;
    if key_files.is_empty() {
        ensure!(!keys.is_given(), "--keys-dir holds no keys");
        eprintln!("The backup will hold no keys; name their folder with --keys-dir.");
    }
    if file == Path::new("-") {
        return write(&*backend, key_files, stdout()).await.map(drop);
    }
    let shown = file.display();
    ensure!(!file.exists(), "{shown} exists already");
    let folder = std::path::absolute(&file)?.with_file_name("");
    // Only its owner can read it, and it gets its name only when it is whole.
    let draft = NamedTempFile::new_in(&folder).with_context(|| format!("cannot write {shown}"))?;
    let contents = write(&*backend, key_files, draft.as_file()).await?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(&file).with_context(|| format!("cannot write {shown}"))?;
    std::fs::File::open(folder)?.sync_all()?;
    println!("Saved {contents} in {shown}.");
    Ok(())
}

async fn write(
    backend: &dyn Backend,
    key_files: Vec<(&str, String)>,
    output: impl Write,
) -> Result<Contents> {
    let bar = progress::through_commits("saving", backend, services::names()).await?;
    let snapshot = backend.snapshot(&services::names()).await?;
    let mut writer = Writer::new(BufWriter::new(output), Timestamp::now())?;
    for (name, text) in key_files {
        writer.add(&Entry::KeyFile { name: name.to_owned(), text })?;
    }
    let mut contents = Contents::default();
    for (service, store) in &snapshot {
        writer.add(&Entry::Service((*service).to_owned()))?;
        let (mut commits, mut people) = (Commits::of(store), People::default());
        while let Some(page) = commits.next_page().await? {
            bar.inc(page.len() as u64);
            for commit in page {
                commit.events.iter().for_each(|event| people.follow(event));
                contents.events += commit.events.len();
                writer.add(&Entry::Commit(commit))?;
            }
        }
        let mut records = Records::of(store, "");
        while let Some(page) = records.next_page().await? {
            // A profile is written just before its event, and deleted just after the next one.
            for record in page.into_iter().filter(|it| !people.is_stray_profile(&it.key)) {
                ensure!(record.key != UNFINISHED_RESTORE, "a restore has not finished here");
                contents.records += 1;
                writer.add(&Entry::Record(record.into()))?;
            }
        }
    }
    bar.finish_and_clear();
    ensure!(
        contents.events + contents.records > 0,
        "the stores are empty; do the storage flags name the right ones?"
    );
    writer.finish().map(|()| contents)
}
