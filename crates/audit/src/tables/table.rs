//! One table of a read model, in the SQL that both databases share.

use anyhow::{Context, Result};
use deuce_runtime::{Blueprint, Row, ports::ReadModel};
use rusqlite::Connection;
use serde_json::Value;

const ROWS_PER_PAGE: usize = 2000;

pub struct Table {
    pub name: String,
    /// All but `id` and `version`.
    pub columns: Vec<String>,
    /// The first row of the replay. Every row of a table sets the same columns.
    pattern: Option<Row>,
}

/// A row, with its values in the order of the table's columns.
pub struct Cells {
    pub id: String,
    pub version: i64,
    pub values: Vec<Value>,
}

impl Cells {
    /// A column turns a number into text or back, which makes no difference.
    pub fn texts(&self) -> impl Iterator<Item = Option<String>> {
        self.values.iter().map(|value| match value {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            number => Some(number.to_string()),
        })
    }
}

impl Table {
    /// Learns them by running the migrations in memory.
    pub fn all_of(blueprint: &Blueprint) -> Result<Vec<Self>> {
        let connection = Connection::open_in_memory()?;
        blueprint.migrations().iter().try_for_each(|each| connection.execute_batch(each.sql))?;
        let mut tables = connection.prepare(
            "SELECT name, (SELECT json_group_array(name) FROM pragma_table_info(t.name) \
                           WHERE name NOT IN ('id', 'version')) \
             FROM sqlite_schema t WHERE type = 'table'",
        )?;
        let table = |row: &rusqlite::Row| {
            let columns = serde_json::from_str(row.get_ref(1)?.as_str()?)?;
            Ok(Self { name: row.get(0)?, columns, pattern: None })
        };
        tables.query_and_then([], table)?.collect()
    }

    pub fn cells_of(&mut self, row: Row) -> Cells {
        self.pattern.get_or_insert_with(|| row.clone());
        let Row { id, version, mut columns, .. } = row;
        let value = |wanted: &String| {
            let column = columns.iter_mut().find(|(name, _)| name == wanted);
            column.map(|(_, value)| value.take()).unwrap_or_default()
        };
        Cells { id, version: version as i64, values: self.columns.iter().map(value).collect() }
    }

    pub fn row_of(&self, cells: &Cells) -> Row {
        let pattern = self.pattern.as_ref().expect("the cells come from a row of this table");
        let column = |&(name, _): &(&'static str, Value)| {
            let at = self.columns.iter().position(|column| column == name)?;
            Some((name, cells.values[at].clone()))
        };
        let columns = pattern.columns.iter().filter_map(column).collect();
        Row { table: pattern.table, id: cells.id.clone(), version: cells.version as u64, columns }
    }

    pub async fn page(&self, model: &dyn ReadModel, after: Option<String>) -> Result<Vec<Cells>> {
        let condition = if after.is_some() { "WHERE id > $1" } else { "" };
        let clauses = format!("{condition} ORDER BY id LIMIT {ROWS_PER_PAGE}");
        self.select(model, &clauses, after.into_iter().map(Value::from).collect()).await
    }

    pub async fn rows(&self, model: &dyn ReadModel, ids: Vec<Value>) -> Result<Vec<Cells>> {
        let places: Vec<_> = (1..=ids.len()).map(|number| format!("${number}")).collect();
        self.select(model, &format!("WHERE id IN ({})", places.join(", ")), ids).await
    }

    /// Runs a `DELETE` or an `UPDATE` on those of the rows that are still at these versions.
    pub async fn change(
        model: &dyn ReadModel,
        statement: &str,
        rows: Vec<(&str, i64)>,
    ) -> Result<()> {
        let same = |at| format!("(id = ${} AND version = ${})", 2 * at + 1, 2 * at + 2);
        let conditions: Vec<_> = (0..rows.len()).map(same).collect();
        let values: Vec<_> = rows.into_iter().flat_map(|(id, at)| [id.into(), at.into()]).collect();
        if !values.is_empty() {
            model.query(format!("{statement} WHERE {}", conditions.join(" OR ")), values).await?;
        }
        Ok(())
    }

    async fn select(
        &self,
        model: &dyn ReadModel,
        clauses: &str,
        parameters: Vec<Value>,
    ) -> Result<Vec<Cells>> {
        let columns: String = self.columns.iter().map(|column| format!("{column}, ")).collect();
        let sql = format!("SELECT {columns}version, id FROM {} {clauses}", self.name);
        let cells = |mut values: Vec<Value>| {
            let (id, version) = (values.pop()?.as_str()?.to_owned(), values.pop()?.as_i64()?);
            Some(Cells { id, version, values })
        };
        let rows = model.query(sql, parameters).await?.into_iter();
        rows.map(|row| cells(row).context("a row has no id or no version")).collect()
    }
}
