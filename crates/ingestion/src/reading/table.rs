//! Finds the headings in a sheet, and keeps the columns that matter.

use std::collections::BTreeMap;

use deuce_kernel::{Refusal, ensure};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    ImportDoubt, ImportField, ListOptions, MOST_ROWS,
    cells::{Cell, Line, Lines},
    columns::{Certainty, recognise},
    too_large, unreadable,
};
use crate::uploads;

/// How many rows from the top the headings are looked for in.
pub const HEADER_SEARCH: usize = 50;
const MOST_COLUMNS: usize = 1_000;
const SAMPLES: usize = 5;

/// How a member list was understood.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportLayout {
    pub sheet: Option<String>,
    /// 0 if there are no headings.
    pub header_row: u32,
    pub columns: Vec<ImportColumn>,
    /// The headings of the columns that are not read.
    pub ignored_columns: Vec<String>,
    /// The first rows below the headings that are no members: totals, footers, repeated headings.
    pub skipped_rows: Vec<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportColumn {
    /// From 1.
    pub number: usize,
    pub heading: String,
    pub field: ImportField,
    /// The values in the first rows. Only a preview has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<String>,
}

pub struct Table {
    pub layout: ImportLayout,
    pub doubts: Vec<ImportDoubt>,
    /// The cells of the columns that are read, in their order. A row that spills over has none.
    pub rows: Vec<Line>,
}

/// How much a row looks like the headings of a member list.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    recognised: usize,
    pub has_names: bool,
    filled: usize,
}

pub struct Finder {
    told: BTreeMap<String, ImportField>,
    header_row: Option<u32>,
}

impl Finder {
    pub fn new(options: &ListOptions) -> Result<Self, Refusal> {
        let told: BTreeMap<String, _> =
            serde_json::from_str(options.columns.as_deref().unwrap_or("{}"))
                .map_err(|error| Refusal::invalid("invalid_value", format!("columns: {error}")))?;
        let told = told
            .into_iter()
            .map(|(name, field)| (Cell::text(&name).to_string().to_lowercase(), field));
        Ok(Self { told: told.collect(), header_row: options.header_row })
    }

    pub fn score(&self, top: &[Line]) -> Score {
        top.iter().map(|line| self.score_of(line)).max().unwrap_or_default()
    }

    fn score_of(&self, line: &Line) -> Score {
        let headings = line.cells.iter().take(MOST_COLUMNS).filter_map(Cell::as_text);
        let fields = Vec::from_iter(headings.filter_map(|heading| Some(self.field_of(heading)?.0)));
        Score {
            recognised: fields.len(),
            has_names: fields.iter().any(names_people),
            filled: line.filled().count(),
        }
    }

    fn field_of(&self, heading: &str) -> Option<(ImportField, Certainty)> {
        let is_number = heading.parse::<usize>().is_ok();
        self.told_of(&heading.to_lowercase()).filter(|_| !is_number).or_else(|| recognise(heading))
    }

    fn told_of(&self, key: &str) -> Option<(ImportField, Certainty)> {
        self.told.get(key).map(|field| (*field, Certainty::Told))
    }

    /// In `separated` text, a row with more cells than headings has slipped and cannot be trusted.
    pub fn table(&self, lines: &mut Lines, separated: bool) -> Result<Table, Refusal> {
        let mut top = lines.take(HEADER_SEARCH).collect::<Result<Vec<_>, _>>()?;
        let mut doubts = vec![];
        let header = self.take_header(&mut top, &mut doubts)?;
        let width = top.iter().take(SAMPLES).map(Line::width).max().filter(|_| header.number == 0);
        let width = width.unwrap_or(header.cells.len());
        ensure(width <= MOST_COLUMNS, || too_large(format!("it has over {MOST_COLUMNS} columns")))?;
        let columns = self.columns(&header, width, &top, &mut doubts)?;
        let (read, ignored): (Vec<_>, Vec<_>) =
            columns.iter().partition(|it| it.field != ImportField::Ignore);

        let (mut rows, mut skipped_rows, mut size) = (vec![], vec![], 0);
        let (mut previous, mut footer, mut has_total) = (header.number, vec![], false);
        for line in top.into_iter().map(Ok).chain(lines) {
            let mut line = line?;
            let follows_a_gap = line.number > std::mem::replace(&mut previous, line.number) + 1;
            if line.filled().eq(header.filled()) || line.is_total() {
                has_total |= line.is_total();
                skipped_rows.push(line.number);
            } else {
                let is_lone = width > 1 && line.filled().count() == 1 && rows.len() > footer.len();
                if is_lone && (follows_a_gap || !footer.is_empty()) {
                    footer.push(line.number)
                } else {
                    footer.clear()
                }
                let spills = separated && header.number > 0 && line.width() > width;
                let cell = |column: &&ImportColumn| {
                    line.cells.get_mut(column.number - 1).map(std::mem::take).unwrap_or_default()
                };
                let cells = if spills { vec![] } else { read.iter().map(cell).collect() };
                size += cells.iter().filter_map(Cell::as_text).map(str::len).sum::<usize>();
                rows.push(Line { number: line.number, cells });
            }
            ensure(
                rows.len() + skipped_rows.len() <= MOST_ROWS && size <= uploads::LARGEST,
                || too_large(format!("it has over {MOST_ROWS} rows or 50 MB of text; split it")),
            )?;
        }
        for line in rows.split_off(rows.len() - footer.len()) {
            let names = read.iter().zip(&line.cells).filter(|(it, _)| names_people(&it.field));
            let is_plain = |text: &str| !text.contains(|it: char| it.is_ascii_digit() || it == ':');
            ensure(
                has_total || !names.filter_map(|(_, cell)| cell.as_text()).any(is_plain),
                || {
                    unreadable(format!(
                        "row {} may be a member or a footer; remove the empty row above it, or the footer",
                        line.number
                    ))
                },
            )?;
        }
        skipped_rows.extend(footer);
        let has_nothing_to_read =
            |line: &mut Line| !line.cells.is_empty() && line.filled().next().is_none();
        skipped_rows.extend(rows.extract_if(.., has_nothing_to_read).map(|line| line.number));
        skipped_rows.sort_unstable();
        skipped_rows.truncate(100);

        let ignored = ignored.into_iter().filter(|it| {
            !it.samples.iter().all(String::is_empty) || it.heading != unnamed(it.number)
        });
        let ignored_columns = ignored.map(|it| it.heading.clone()).collect();
        let layout = ImportLayout {
            sheet: None,
            header_row: header.number,
            columns,
            ignored_columns,
            skipped_rows,
        };
        Ok(Table { layout, doubts, rows })
    }

    /// Leaves in `top` the rows below it.
    fn take_header(
        &self,
        top: &mut Vec<Line>,
        doubts: &mut Vec<ImportDoubt>,
    ) -> Result<Line, Refusal> {
        ensure(!top.is_empty(), || unreadable("it is empty"))?;
        let at = match self.header_row {
            Some(0) => return Ok(Line { number: 0, cells: vec![] }),
            Some(row) => top.iter().position(|line| line.number == row).ok_or_else(|| {
                let detail = format!(
                    "headerRow: expected one of the first {HEADER_SEARCH} rows that are not empty"
                );
                Refusal::invalid("invalid_value", detail)
            })?,
            None => (0..top.len()).rev().max_by_key(|at| self.score_of(&top[*at])).unwrap_or(0),
        };
        let header = top.drain(..=at).next_back().expect("the range holds a row");
        if self.header_row.is_none() && self.score_of(&header).recognised == 0 {
            let detail = "no heading was recognised; say in columns what each column holds, and set headerRow to the row with the headings, or to 0 if there is none";
            let choices = vec![header.number.to_string(), "0".to_owned()];
            doubts.push(ImportDoubt {
                choices,
                ..ImportDoubt::new("unknown_headings", "headerRow", detail.to_owned())
            });
        }
        Ok(header)
    }

    fn columns(
        &self,
        header: &Line,
        width: usize,
        top: &[Line],
        doubts: &mut Vec<ImportDoubt>,
    ) -> Result<Vec<ImportColumn>, Refusal> {
        let (mut columns, mut claims) = (vec![], vec![]);
        for number in 1..=width {
            let shown =
                |line: &Line| line.cells.get(number - 1).map(Cell::to_string).unwrap_or_default();
            let samples = Vec::from_iter(top.iter().take(SAMPLES).map(shown));
            let heading =
                Some(shown(header)).filter(|it| !it.is_empty()).unwrap_or_else(|| unnamed(number));
            claims.push(
                match self.told_of(&number.to_string()).or_else(|| self.field_of(&heading)) {
                    // Other tools call their member number so.
                    Some((ImportField::MemberId, Certainty::Usual))
                        if !samples.iter().any(|it| Uuid::try_parse(it).is_ok()) =>
                    {
                        Some((ImportField::MemberNumber, Certainty::Vague))
                    }
                    claim => claim.filter(|(field, _)| *field != ImportField::Ignore),
                },
            );
            columns.push(ImportColumn { number, heading, field: ImportField::Ignore, samples });
        }
        let is_column = |key: &String| {
            columns
                .iter()
                .any(|it| it.heading.to_lowercase() == *key || it.number.to_string() == *key)
        };
        if let Some(key) = self.told.keys().find(|key| !is_column(key)) {
            return Err(Refusal::invalid(
                "invalid_value",
                format!("columns: the file has no column \"{key}\""),
            ));
        }

        for (at, &(field, certainty)) in
            claims.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)))
        {
            if claims.iter().flatten().any(|(other, surer)| *other == field && *surer > certainty) {
                continue;
            }
            let Some(rival) = columns.iter().find(|it| it.field == field) else {
                columns[at].field = field;
                continue;
            };
            let (first, second) = (&rival.heading, &columns[at].heading);
            let detail = format!(
                "columns {} \"{first}\" and {} \"{second}\" seem to hold the same field; in columns, set one to ignore",
                rival.number,
                at + 1
            );
            doubts.push(ImportDoubt {
                column: Some(second.clone()),
                ..ImportDoubt::new("ambiguous_columns", "columns", detail)
            });
        }
        let has = |wanted| columns.iter().any(|it| it.field == wanted);
        let keyed = [ImportField::MemberNumber, ImportField::ExternalId, ImportField::MemberId]
            .into_iter()
            .any(has);
        let is_update = keyed && columns.iter().all(|it| it.field != ImportField::Ignore);
        if !is_update && !columns.iter().any(|it| names_people(&it.field)) {
            let detail = "no column with names was recognised; say in columns which it is, as in {\"2\": \"name\"}";
            doubts.push(ImportDoubt::new("no_name_column", "columns", detail.to_owned()));
        }
        Ok(columns)
    }
}

fn names_people(field: &ImportField) -> bool {
    matches!(field, ImportField::Name | ImportField::FirstName | ImportField::LastName)
}

fn unnamed(number: usize) -> String {
    format!("column {number}")
}
