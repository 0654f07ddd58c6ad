//! CSV and its relatives.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use deuce_kernel::{Refusal, ensure};

use super::{
    cells::{Cell, Line},
    table::{Finder, HEADER_SEARCH, Table},
    too_large, unreadable,
};

const LONGEST_LINE: usize = 100_000;

pub fn decode(file: &[u8]) -> Result<Cow<'_, str>, Refusal> {
    // The detector is slow, and only lines that are not ASCII tell it anything.
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for line in file.split_inclusive(|byte| *byte == b'\n').filter(|it| !it.is_ascii()).take(1_000)
    {
        detector.feed(&line[..line.len().min(LONGEST_LINE)], false);
    }
    let (text, encoding, damaged) = detector.guess(None, Utf8Detection::Allow).decode(file);
    ensure(!text.contains('\0'), || {
        unreadable("it has NUL bytes, so it is not text, XLSX or ODS; save it as one of these")
    })?;
    ensure(!damaged, || {
        unreadable(format!("only a part of it is {}; save it as UTF-8", encoding.name()))
    })?;
    Ok(text)
}

pub fn read(file: &[u8], finder: &Finder) -> Result<Table, Refusal> {
    let text = decode(file)?.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_end_matches('\u{1a}');
    ensure(text.lines().all(|line| line.len() <= LONGEST_LINE), || {
        too_large(format!("a line has over {LONGEST_LINE} bytes"))
    })?;
    // The separator is the one that brings the headings out. Of equals, the last is taken.
    let separator = b"|,;\t".iter().copied().max_by_key(|separator| {
        finder.score(&Vec::from_iter(lines(text, *separator).take(HEADER_SEARCH).flatten()))
    });
    finder.table(&mut lines(text, separator.unwrap_or(b',')), true)
}

/// The lines that are not empty, numbered as a spreadsheet would.
fn lines(text: &str, separator: u8) -> impl Iterator<Item = Result<Line, Refusal>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let mut number = 0;
    let all = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        match reader.read_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(unreadable(error))),
        }
        let raw = &text[start..reader.position().byte() as usize];
        let written = raw.trim_start_matches('\n');
        number += 1 + (raw.len() - written.len()) as u32;
        // Such a quote swallows the rows after it.
        let spans_lines = written.trim_end().contains('\n');
        if spans_lines && (written.matches('"').count() % 2 == 1 || written.len() > LONGEST_LINE) {
            return Some(Err(unreadable(format!(
                "a quotation mark in row {number} is not closed"
            ))));
        }
        Some(Ok(Line { number, cells: record.iter().map(unquoted).map(Cell::text).collect() }))
    });
    all.filter(|line| !line.as_ref().is_ok_and(|line| line.is_empty() || line.is_fence()))
}

/// The parser keeps the quotation marks of a value that has a space before it.
fn unquoted(value: &str) -> &str {
    value.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(value)
}
