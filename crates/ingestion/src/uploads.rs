//! An uploaded file, kept in records for as long as its task runs.

use deuce_kernel::Refusal;
use deuce_runtime::{Result, Service, ports::Record};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{Settings, domain::task::ImportId, reading::ListOptions};

pub const LARGEST: usize = 50 << 20;
const PIECE: usize = 1 << 20;
/// For a file that a crash left without a task.
const LIFETIME: SignedDuration = SignedDuration::from_hours(48);

#[derive(Serialize, Deserialize)]
struct Label {
    pieces: usize,
    options: ListOptions,
    batch: usize,
}

pub struct Upload {
    pub file: Vec<u8>,
    pub options: ListOptions,
    /// The setting of that time, so that every attempt cuts the rows into the same steps.
    pub batch: usize,
}

fn key(id: ImportId, part: impl std::fmt::Display) -> String {
    format!("upload/{id}/{part}")
}

pub async fn store(
    service: &Service,
    id: ImportId,
    file: &[u8],
    options: ListOptions,
) -> Result<()> {
    let expires_at = Some(service.now() + LIFETIME);
    for (at, piece) in file.chunks(PIECE).enumerate() {
        let record = Record { key: key(id, at), value: piece.to_vec(), expires_at };
        service.records().put_record(record).await?;
    }
    let label =
        Label { pieces: file.len().div_ceil(PIECE), options, batch: Settings::of(service).batch };
    service.records().put_record(Record::json(key(id, "label"), &label, expires_at)?).await
}

pub async fn load(service: &Service, id: ImportId) -> Result<Upload> {
    let gone = || Refusal::conflict("upload_expired", "the file has expired; upload it again");
    let label: Label = service.records().get(key(id, "label")).await?.ok_or_else(gone)?;
    let mut file = vec![];
    for at in 0..label.pieces {
        file.extend(service.records().get_bytes(key(id, at)).await?.ok_or_else(gone)?);
    }
    Ok(Upload { file, options: label.options, batch: label.batch })
}

pub async fn delete(service: &Service, id: ImportId) -> Result<()> {
    service.records().delete_all(&key(id, "")).await
}
