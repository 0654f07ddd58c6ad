//! Refuses a workbook that would take far more memory than a member list needs, before it is read.

use std::io::{BufReader, Cursor, Read};

use deuce_kernel::{Refusal, ensure};
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{too_large, unreadable};

/// Sheets are read as streams; the largest list takes about this much XML.
const LARGEST_SHEETS: u64 = 400 << 20;
/// For what is held whole, such as the table of strings.
const LARGEST_REST: u64 = 48 << 20;
/// Real lists pack to between a fifth and a fiftieth.
const HIGHEST_RATIO: u64 = 150;
const SMALL: u64 = 8 << 20;
const MOST_ODS_CELLS: u64 = 2_000_000;
const ODS_SHEETS: &str = "content.xml";

pub enum Format {
    Xlsx,
    Ods,
}

pub fn check(file: &[u8]) -> Result<Format, Refusal> {
    let mut archive = ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
    let mut allowed = (file.len() as u64 * HIGHEST_RATIO).clamp(SMALL, LARGEST_SHEETS);
    let mut allowed_whole = LARGEST_REST;
    let is_ods = archive.index_for_name(ODS_SHEETS);
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(unreadable)?;
        let is_sheet = is_ods == Some(at) || part.name_raw().starts_with(b"xl/worksheets/");
        let (declared, most) =
            (part.size(), if is_sheet { allowed } else { allowed.min(allowed_whole) });
        ensure(declared <= most, unpacks_too_far)?;
        // The declared size can be a lie.
        let size = std::io::copy(&mut part.take(declared + 1), &mut std::io::sink());
        ensure(size.map_err(unreadable)? <= declared, unpacks_too_far)?;
        allowed -= declared;
        allowed_whole -= if is_sheet { 0 } else { declared };
    }
    let Some(sheets) = is_ods else { return Ok(Format::Xlsx) };
    check_ods(archive.by_index(sheets).map_err(unreadable)?).map(|()| Format::Ods)
}

fn unpacks_too_far() -> Refusal {
    too_large("it unpacks to far more than a member list; save the list alone, as CSV")
}

/// ODS can say "a million times this row", and its reader fills in the whole rectangle.
fn check_ods(xml: impl Read) -> Result<(), Refusal> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(xml)), vec![]);
    let count = |tag: &BytesStart, name| {
        let count = tag.try_get_attribute(name).ok()??.value;
        Some(count.parse::<u32>().unwrap_or(u32::MAX).into())
    };
    let (mut earlier_sheets, mut this_sheet, mut text) = (0, 0, 0u64);
    let (mut row, mut column, mut width) = (0u64, 0u64, 0);
    let (mut rows_alike, mut cells_alike) = (1, 1);
    loop {
        let mut length = 0;
        match reader.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Eof => return Ok(()),
            Event::Text(content) if !content.trim().is_empty() => length = content.len() as u64,
            Event::Start(tag) | Event::Empty(tag) => match tag.name().0 {
                "table:table" => {
                    earlier_sheets += std::mem::take(&mut this_sheet);
                    (row, width) = (0, 0);
                }
                "table:table-row" => {
                    rows_alike = count(&tag, "table:number-rows-repeated").unwrap_or(1);
                    (row, column) = (row + rows_alike, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    cells_alike = count(&tag, "table:number-columns-repeated").unwrap_or(1);
                    column += cells_alike;
                    let is_content = |name: &str| name.contains("value") || name == "table:formula";
                    for attribute in tag.attributes().flatten().filter(|it| is_content(it.key.0)) {
                        width = width.max(column);
                        this_sheet = row.saturating_mul(width);
                        length += if attribute.key.0.ends_with("type") {
                            0
                        } else {
                            attribute.value.len() as u64
                        };
                    }
                }
                "text:s" => length = count(&tag, "text:c").unwrap_or(1),
                _ => {}
            },
            _ => {}
        }
        ensure(this_sheet <= MOST_ODS_CELLS - earlier_sheets, || {
            too_large(format!("its sheets span over {MOST_ODS_CELLS} cells; save the list as CSV"))
        })?;
        text = text.saturating_add(length.saturating_mul(rows_alike).saturating_mul(cells_alike));
        ensure(text <= LARGEST_REST, unpacks_too_far)?;
        buffer.clear();
    }
}
