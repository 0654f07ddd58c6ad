//! A member list, from its bytes to one entry for each row.

use deuce_contracts::{Currency, Day, MemberId, member::Level, spreadsheet};
use deuce_kernel::Refusal;

use super::{
    DateOrder, DecimalMark, ImportDoubt, ImportField as Field, ImportLayout, ListOptions, agreed,
    amounts,
    cells::{Cell, Line},
    dates,
    table::{Finder, Table},
    text, units, workbook,
};
use crate::domain::{
    line::ImportFault,
    person::{Entry, NamePart},
};

/// What other tools write for "nothing".
const BLANKS: [&str; 7] = ["-", "—", "n/a", "na", "null", "none", "k.a."];

pub struct MemberList {
    pub layout: ImportLayout,
    /// While there is one, the entries are only fit for a preview.
    pub doubts: Vec<ImportDoubt>,
    pub entries: Vec<Entry>,
}

impl MemberList {
    pub fn settled(self) -> Result<Self, Refusal> {
        let Some(first) = self.doubts.first() else { return Ok(self) };
        let details = Vec::from_iter(self.doubts.iter().map(|doubt| &*doubt.detail));
        Err(Refusal::invalid(first.code, details.join(". Also, ")))
    }
}

pub fn read_list(
    file: &[u8],
    options: &ListOptions,
    currency: &Currency,
    today: Day,
) -> Result<MemberList, Refusal> {
    let finder = Finder::new(options)?;
    let Table { mut layout, mut doubts, mut rows } = match file.starts_with(b"PK\x03\x04") {
        true => workbook::read(file, options.sheet.as_deref(), &finder)?,
        false => text::read(file, &finder)?,
    };
    let read = layout.columns.iter().filter(|column| column.field != Field::Ignore);
    let columns = read.map(|column| (column.field, &*column.heading)).collect();
    let mut reader =
        Reader { columns, currency, today, order: None, mark: None, has_serials: false };

    let is_export = reader.is_export();
    let fields = || reader.columns.iter().map(|(field, _)| *field);
    let cells = rows.iter_mut().flat_map(|line| fields().zip(&mut line.cells));
    cells
        .filter(|(field, _)| !is_export && !is_free_text(*field))
        .for_each(|(_, cell)| cell.narrow());
    let has_legend = rows.first().is_some_and(|line| units::is_legend(line, fields()));
    let legend = has_legend.then(|| rows.remove(0));
    doubts.extend(reader.other_unit(legend.as_slice()));
    layout.skipped_rows.extend(legend.map(|line| line.number));
    layout.skipped_rows.sort_unstable();
    reader.has_serials =
        reader.texts(&rows, Field::BirthDate).any(|(_, text)| dates::proves_serials(text));

    let dates = || {
        reader
            .texts(&rows, Field::BirthDate)
            .map(|(row, text)| (row, dates::Readings::of(text, today)))
    };
    let order = options.date_order.or_else(|| agreed(dates().filter_map(|(_, it)| it.evidence())));
    if order.is_none()
        && let Some((row, _)) = dates().find(|(_, it)| it.is_ambiguous())
    {
        let question = "does the day or the month come first?";
        doubts.push(reader.ask(
            Field::BirthDate,
            row,
            question,
            ["ambiguous_dates", "dateOrder", "dayFirst", "monthFirst"],
        ));
    }
    let amounts = || {
        reader
            .texts(&rows, Field::Balance)
            .map(|(row, text)| (row, amounts::Readings::of(text, currency)))
    };
    let mark =
        options.decimal_mark.or_else(|| agreed(amounts().filter_map(|(_, it)| it.evidence())));
    if mark.is_none()
        && let Some((row, _)) = amounts().find(|(_, it)| it.is_ambiguous())
    {
        let question = "is the decimal mark a point or a comma?";
        doubts.push(reader.ask(
            Field::Balance,
            row,
            question,
            ["ambiguous_amounts", "decimalMark", "point", "comma"],
        ));
    }
    (reader.order, reader.mark) = (order, mark);
    let entries = rows.into_iter().map(|line| reader.entry(&line)).collect();
    Ok(MemberList { layout, doubts, entries })
}

struct Reader<'a> {
    /// The field and the heading of each cell in a line.
    columns: Vec<(Field, &'a str)>,
    currency: &'a Currency,
    today: Day,
    order: Option<DateOrder>,
    mark: Option<DecimalMark>,
    /// Birth dates may be counts of days.
    has_serials: bool,
}

impl Reader<'_> {
    fn place(&self, field: Field) -> Option<usize> {
        self.columns.iter().position(|(it, _)| *it == field)
    }

    /// Its values are as Deuce has them, however odd.
    fn is_export(&self) -> bool {
        self.place(Field::MemberId).is_some()
    }

    fn heading(&self, field: Field) -> &str {
        self.place(field).map_or("", |at| self.columns[at].1)
    }

    fn texts<'r>(
        &self,
        rows: &'r [Line],
        field: Field,
    ) -> impl Iterator<Item = (u32, &'r str)> + use<'r> {
        let at = self.place(field);
        rows.iter().filter_map(move |line| Some((line.number, line.cells.get(at?)?.as_text()?)))
    }

    fn ask(
        &self,
        field: Field,
        row: u32,
        question: &str,
        [code, option, one, other]: [&'static str; 4],
    ) -> ImportDoubt {
        let column = self.heading(field);
        let detail = format!(
            "in column \"{column}\", as in row {row}, {question} Set {option} to {one} or {other}"
        );
        let choices = vec![one.to_owned(), other.to_owned()];
        ImportDoubt { code, option, choices, column: Some(column.to_owned()), detail }
    }

    /// A doubt if the heading or the `legend` below it puts the balances in another unit.
    fn other_unit(&self, legend: &[Line]) -> Option<ImportDoubt> {
        let (column, currency) = (self.heading(Field::Balance), self.currency);
        let below =
            self.texts(legend, Field::Balance).map(|(_, text)| text).filter(|it| !is_blank(it));
        let below = below.map(|text| {
            text.trim_matches(['(', ')', '[', ']', '-', ':']).trim_start_matches("in ")
        });
        let unit =
            below.chain(units::in_heading(column)).find(|it| !units::is_unit_of(it, currency))?;
        let detail = format!(
            "column \"{column}\" is in \"{unit}\", and the club's currency is {currency}; convert the amounts, or set the column to ignore"
        );
        Some(ImportDoubt {
            column: Some(column.to_owned()),
            ..ImportDoubt::new("other_currency", "columns", detail)
        })
    }

    fn entry(&self, line: &Line) -> Entry {
        let mut entry = Entry { row: line.number, ..Entry::default() };
        if line.cells.len() < self.columns.len() {
            let detail = "the row has more cells than there are headings; put a value that contains the separator in quotation marks";
            entry.fault = Some(Box::new(ImportFault::new("too_many_cells", detail)));
            return entry;
        }
        let is_export = self.is_export();
        let (mut name, mut first, mut last) = (None, None, None);
        for (&(field, heading), cell) in self.columns.iter().zip(&line.cells) {
            let text = spreadsheet::unguard(&cell.to_string());
            if text.is_empty() || !is_free_text(field) && is_blank(&text) {
                continue;
            }
            let key = if is_export { &text } else { as_key(&text) };
            macro_rules! checked {
                ($read:expr) => {
                    entry.checked(heading, cell, $read)
                };
            }
            match field {
                Field::Name => name = Some(text),
                Field::FirstName => first = Some(text),
                Field::LastName => last = Some(text),
                Field::MemberNumber | Field::ExternalId if !is_export && is_rounded(key) => {
                    let why = "a spreadsheet has rounded this number; format the column as text, and enter it again";
                    checked!(Err::<(), _>(why));
                }
                Field::MemberNumber => entry.details.member_number = checked!(key.parse()),
                Field::ExternalId => entry.details.external_id = checked!(key.parse()),
                Field::MemberId => entry.member_id = checked!(text.parse().map(MemberId)),
                Field::Email => {
                    entry.details.email = checked!(text.trim_start_matches("mailto:").parse())
                }
                Field::Plan => entry.details.plan = checked!(text.parse()),
                Field::Level => {
                    let number = text.replace(',', ".").parse().unwrap_or(f64::NAN);
                    entry.details.level = checked!(Level::try_from(number));
                }
                Field::BirthDate => {
                    let serial = dates::from_serial(&text).filter(|_| self.has_serials);
                    let written = || dates::Readings::of(&text, self.today).read(self.order);
                    let date = serial.map_or_else(written, Ok);
                    entry.details.birth_date =
                        checked!(date.and_then(|date| date.as_birth_date(self.today)));
                }
                Field::Balance => {
                    entry.balance = checked!(match cell {
                        Cell::Number(number) => amounts::in_minor_units(*number, self.currency),
                        _ =>
                            amounts::Readings::of(key, self.currency).read(self.mark, self.currency),
                    });
                    entry.written_balance = Some(text.into());
                }
                Field::Ignore => {}
            }
        }
        entry.lone_name = match (&name, &first, &last) {
            _ if is_export => None,
            (None, Some(_), None) => Some(NamePart::First),
            (Some(_), None, None) | (None, None, Some(_)) => Some(NamePart::Last),
            _ => None,
        };
        if let Some(name) = full_name(name, first, last) {
            let field =
                if self.place(Field::Name).is_some() { Field::Name } else { Field::LastName };
            entry.details.name = entry.checked(self.heading(field), &name, name.parse());
        }
        entry
    }
}

fn is_free_text(field: Field) -> bool {
    matches!(field, Field::Name | Field::FirstName | Field::LastName | Field::Plan)
}

fn is_blank(text: &str) -> bool {
    BLANKS.iter().any(|it| it.eq_ignore_ascii_case(text))
}

/// As in 1.23457E+11, which many members' numbers become alike.
fn is_rounded(key: &str) -> bool {
    key.contains("E+") && key.replace(',', ".").parse::<f64>().is_ok()
}

/// Without the `="0007"` or `'0007` by which exports keep a spreadsheet from dropping zeros.
fn as_key(text: &str) -> &str {
    let quoted = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let marked = text.strip_prefix('\'').filter(|rest| rest.starts_with(char::is_numeric));
    quoted.or(marked).unwrap_or(text)
}

/// Beside a first name, "Name" is the family name, unless it is the whole.
fn full_name(name: Option<String>, first: Option<String>, last: Option<String>) -> Option<String> {
    let parts = match (name, first, last) {
        (Some(name), Some(first), None) if name.starts_with(&format!("{first} ")) => {
            [Some(name), None]
        }
        (Some(name), None, Some(last)) if name.contains(&last) => [Some(name), None],
        (name, None, last) => [name, last],
        (name, first, last) => [first, last.or(name)],
    };
    parts.into_iter().flatten().reduce(|first, last| format!("{first} {last}"))
}
