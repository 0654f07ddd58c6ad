//! XLSX and ODS.

use std::io::Cursor;

use calamine::{Data, Ods, Reader, Sheet, SheetType, SheetVisible, Xlsx};
use deuce_kernel::{Refusal, ensure};

use super::{
    ImportDoubt, MOST_ROWS,
    cells::{Cell, Line, Lines},
    table::{Finder, HEADER_SEARCH, Table},
    too_large,
    unpacking::{self, Format},
    unreadable,
};

const MOST_SHEETS: usize = 100;
const LAST_COLUMN: u32 = 1_000;
/// Leaves room for titles and empty rows.
const LAST_ROW: u32 = 2 * MOST_ROWS as u32;

enum Workbook<'a> {
    Xlsx(Box<Xlsx<Cursor<&'a [u8]>>>),
    Ods(Box<Ods<Cursor<&'a [u8]>>>),
}

pub fn read(file: &[u8], sheet: Option<&str>, finder: &Finder) -> Result<Table, Refusal> {
    let mut workbook = match unpacking::check(file)? {
        Format::Xlsx => Workbook::Xlsx(Xlsx::new(Cursor::new(file)).map_err(unreadable)?.into()),
        Format::Ods => Workbook::Ods(Ods::new(Cursor::new(file)).map_err(unreadable)?.into()),
    };
    let mut sheets = workbook.sheets();
    ensure(sheets.len() <= MOST_SHEETS, || too_large(format!("it has over {MOST_SHEETS} sheets")))?;
    sheets.retain(|it| it.typ == SheetType::WorkSheet);
    sheets.retain(|it| sheet.map_or(it.visible == SheetVisible::Visible, |name| it.name == name));

    let mut scored = vec![];
    for Sheet { name, .. } in sheets {
        let top = workbook
            .lines(&name, |lines| lines.take(HEADER_SEARCH).collect::<Result<Vec<_>, _>>())?;
        scored.push((finder.score(&top), name));
    }
    let no_sheet = || Refusal::invalid("invalid_value", "sheet: the workbook has no such sheet");
    let (_, best) = scored.iter().rev().max_by_key(|(score, _)| score).ok_or_else(no_sheet)?;
    let mut table = workbook.lines(best, |lines| finder.table(lines, false))?;
    table.layout.sheet = Some(best.clone());

    let lists = scored.into_iter().filter(|(score, _)| score.has_names).map(|(_, name)| name);
    let choices = Vec::from_iter(lists);
    if choices.len() > 1 {
        let detail =
            format!("several sheets list people; set sheet to one of: {}", choices.join(", "));
        table
            .doubts
            .push(ImportDoubt { choices, ..ImportDoubt::new("ambiguous_sheet", "sheet", detail) });
    }
    Ok(table)
}

impl Workbook<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        match self {
            Self::Xlsx(workbook) => workbook.sheets_metadata().to_vec(),
            Self::Ods(workbook) => workbook.sheets_metadata().to_vec(),
        }
    }

    fn lines<T>(
        &mut self,
        sheet: &str,
        read: impl FnOnce(&mut Lines) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        match self {
            // Cell by cell, because a range would fill in everything up to the farthest cell.
            Self::Xlsx(workbook) => {
                let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
                let cells =
                    std::iter::from_fn(|| reader.next_cell().transpose()).fuse().map(|next| {
                        let next = next.map_err(unreadable)?;
                        Ok((next.get_position(), cell(&next.get_value().clone().into())))
                    });
                read(&mut in_lines(cells))
            }
            Self::Ods(workbook) => {
                let range = workbook.worksheet_range(sheet).map_err(unreadable)?;
                let (top, left) = range.start().unwrap_or_default();
                let cells = range.used_cells().map(|(row, column, data)| {
                    Ok(((top + row as u32, left + column as u32), cell(data)))
                });
                read(&mut in_lines(cells))
            }
        }
    }
}

fn cell(data: &Data) -> Cell {
    match data {
        Data::Float(number) => Cell::Number(*number),
        Data::Int(number) => Cell::Number(*number as f64),
        Data::DateTime(moment) if moment.is_datetime() => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            Cell::text(&format!("{year:04}-{month:02}-{day:02}"))
        }
        Data::String(text) => Cell::text(text),
        other => Cell::text(&other.to_string()),
    }
}

fn in_lines(
    cells: impl Iterator<Item = Result<((u32, u32), Cell), Refusal>>,
) -> impl Iterator<Item = Result<Line, Refusal>> {
    let mut cells = cells.filter(|it| !matches!(it, Ok((_, Cell::Empty)))).peekable();
    let mut next_line = move || {
        let Some(first) = cells.next() else { return Ok(None) };
        let first = first?;
        let (row, _) = first.0;
        let is_in_row = |it: &Result<_, _>| matches!(it, Ok(((other, _), _)) if *other == row);
        let mut line = vec![];
        for next in [Ok(first)].into_iter().chain(std::iter::from_fn(|| cells.next_if(is_in_row))) {
            let ((_, column), cell) = next?;
            ensure(row < LAST_ROW && column < LAST_COLUMN, || {
                let (row, column) = (u64::from(row) + 1, u64::from(column) + 1);
                too_large(format!(
                    "it has a cell far out, in row {row} and column {column}; delete it"
                ))
            })?;
            line.resize(line.len().max(column as usize + 1), Cell::Empty);
            line[column as usize] = cell;
        }
        Ok(Some(Line { number: row + 1, cells: line }))
    };
    std::iter::from_fn(move || next_line().transpose())
}
