//! The backup file: lines of JSON, between a header and a checksum of all that precedes it.

use std::io::{BufRead, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use aws_lc_rs::digest::{self, SHA256};
use base64::{Engine, prelude::BASE64_STANDARD};
use deuce_runtime::ports::{Commit, Record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;
/// Well above the largest commit or record that a store takes.
const LONGEST_LINE: u64 = 64 << 20;
const CUT_OFF: &str = "it is cut off";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    deuce_backup: u64,
    #[serde(default)]
    written_by: String,
    taken_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Entry {
    KeyFile {
        name: String,
        text: String,
    },
    /// Whose the following commits and records are.
    Service(String),
    Commit(Commit),
    Record(StoredRecord),
    End {
        sha256: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredRecord {
    key: String,
    base64: String,
    expires_at: Option<Timestamp>,
}

impl From<Record> for StoredRecord {
    fn from(Record { key, value, expires_at }: Record) -> Self {
        Self { key, base64: BASE64_STANDARD.encode(value), expires_at }
    }
}

impl StoredRecord {
    pub fn decode(self) -> Result<Record> {
        let Self { key, base64, expires_at } = self;
        Ok(Record { key, value: BASE64_STANDARD.decode(base64)?, expires_at })
    }
}

pub struct Writer<W> {
    output: W,
    sum: digest::Context,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W, taken_at: Timestamp) -> Result<Self> {
        let mut writer = Self { output, sum: digest::Context::new(&SHA256) };
        let written_by = env!("CARGO_PKG_VERSION").to_owned();
        writer.line(&Header { deuce_backup: FORMAT, written_by, taken_at: Some(taken_at) })?;
        Ok(writer)
    }

    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        self.line(entry)
    }

    pub fn finish(mut self) -> Result<()> {
        self.add(&Entry::End { sha256: hex(&self.sum) })?;
        Ok(self.output.flush()?)
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.sum.update(&line);
        Ok(self.output.write_all(&line)?)
    }
}

pub struct Reader<R> {
    input: R,
    sum: digest::Context,
    line: Vec<u8>,
    line_number: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Result<Self> {
        let mut reader =
            Self { input, sum: digest::Context::new(&SHA256), line: vec![], line_number: 0 };
        let header = reader.read_line().and_then(|()| Ok(serde_json::from_slice(&reader.line)?));
        let Header { deuce_backup: found, written_by, .. } =
            header.ok().context("it does not start as a Deuce backup does")?;
        ensure!(
            found <= FORMAT,
            "it is in format {found}, from the newer Deuce {written_by}; this one reads up to {FORMAT}"
        );
        Ok(reader)
    }

    /// The last is an `End` whose checksum is right.
    pub fn entry(&mut self) -> Result<Entry> {
        self.read_line()?;
        // The parser's message could quote personal data.
        let Ok(entry) = serde_json::from_slice(&self.line) else {
            bail!("its line {} is damaged", self.line_number)
        };
        if let Entry::End { sha256 } = &entry {
            ensure!(*sha256 == hex(&self.sum), "it is damaged: its checksum does not match");
            ensure!(self.input.fill_buf()?.is_empty(), "something follows its end");
        }
        Ok(entry)
    }

    /// The size of the entry last read.
    pub fn bytes(&self) -> usize {
        self.line.len()
    }

    fn read_line(&mut self) -> Result<()> {
        self.sum.update(&self.line);
        self.line.clear();
        self.line_number += 1;
        let length = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
        ensure!((length as u64) < LONGEST_LINE, "its line {} is too long", self.line_number);
        ensure!(self.line.ends_with(b"\n"), CUT_OFF);
        Ok(())
    }
}

fn hex(sum: &digest::Context) -> String {
    sum.clone().finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
