use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

const USUAL_COLUMNS: usize = 8;

/// What an event says that one row of a table now is.
///
/// Every table has `id TEXT PRIMARY KEY` and `version BIGINT NOT NULL`, and the row with the
/// highest version wins. So order and duplicates do not matter, given three rules: a row is fed
/// by one aggregate, every event sets all its columns, and it is marked rather than deleted.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub table: &'static str,
    pub id: String,
    /// The event's, filled in by the runtime.
    pub version: u64,
    pub columns: Vec<(&'static str, Value)>,
}

impl Row {
    pub fn new(table: &'static str, id: impl Display) -> Self {
        Self { table, id: id.to_string(), version: 0, columns: Vec::with_capacity(USUAL_COLUMNS) }
    }

    /// Strings go into `TEXT` columns; integers and booleans into `BIGINT` ones.
    pub fn set(mut self, column: &'static str, value: impl Serialize) -> Self {
        self.columns.push((column, sql_value(json_value(value))));
        self
    }

    /// Stores JSON in the `TEXT` column `document`, for [`Reads::documents`](super::Reads::documents).
    pub fn document(mut self, document: &impl Serialize) -> Self {
        let json = serde_json::to_string(document).expect("a document is plain data");
        self.columns.push(("document", json.into()));
        self
    }
}

pub(super) fn json_value(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("a column is plain data")
}

pub(super) fn sql_value(value: Value) -> Value {
    match value {
        Value::Bool(flag) => u8::from(flag).into(),
        Value::Array(_) | Value::Object(_) => value.to_string().into(),
        Value::Null | Value::Number(_) | Value::String(_) => value,
    }
}
