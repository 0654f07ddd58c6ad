//! Every row as it was found and as it was replayed, side by side on disk.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use rusqlite::Connection;

use super::table::Cells;

const SCHEMA: &str = "CREATE TABLE rows (
    number INTEGER, id TEXT, found_version INTEGER, found_digest INTEGER,
    version INTEGER, digest INTEGER, cells TEXT, PRIMARY KEY (number, id)
)";
const DIFFERENCES_PER_PAGE: i64 = 200;

/// Tables go by their numbers.
pub struct Ledger(Connection);

pub struct Difference {
    pub id: String,
    pub found_version: Option<i64>,
    pub replayed: Option<Cells>,
}

impl Difference {
    /// Whether it may only be waiting for an event.
    pub fn is_behind(&self) -> bool {
        self.replayed.as_ref().is_some_and(|row| self.found_version < Some(row.version))
    }
}

impl Ledger {
    pub fn new() -> Result<Self> {
        Ok(Self(crate::scratch(SCHEMA)?))
    }

    pub fn found(&mut self, table: usize, row: &Cells) -> Result<()> {
        let sql = "INSERT INTO rows (number, id, found_version, found_digest) VALUES (?, ?, ?, ?) \
                   ON CONFLICT DO UPDATE SET found_version = ?3, found_digest = ?4";
        self.0.prepare_cached(sql)?.execute((table as i64, &row.id, row.version, digest(row)))?;
        Ok(())
    }

    /// As in the read model, the highest version wins.
    pub fn replayed(&mut self, table: usize, row: &Cells) -> Result<()> {
        let sql = "INSERT INTO rows (number, id, version, digest, cells) VALUES (?, ?, ?, ?, ?) \
                   ON CONFLICT DO UPDATE SET version = ?3, digest = ?4, cells = ?5 \
                   WHERE version IS NULL OR version < ?3";
        let values = serde_json::to_string(&row.values)?;
        let row = (table as i64, &row.id, row.version, digest(row), values);
        self.0.prepare_cached(sql)?.execute(row)?;
        Ok(())
    }

    pub fn replayed_rows(&mut self) -> Result<u64> {
        Ok(self.0.query_row("SELECT COUNT(version) FROM rows", [], |row| row.get::<_, i64>(0))?
            as u64)
    }

    /// The next of one table's, by id. Moves `after` past them.
    pub fn differences(
        &mut self,
        table: usize,
        after: &mut Option<String>,
    ) -> Result<Option<Vec<Difference>>> {
        let mut select = self.0.prepare_cached(
            "SELECT id, found_version, version, cells FROM rows \
             WHERE number = ?1 AND id >= COALESCE(?2, '') AND id IS NOT ?2 \
             AND (found_version IS NOT version OR found_digest IS NOT digest) ORDER BY id LIMIT ?3",
        )?;
        let difference = |row: &rusqlite::Row| {
            let (id, found_version, version, values): (String, _, Option<i64>, Option<String>) =
                row.try_into()?;
            let values = values.map(|values| serde_json::from_str(&values)).transpose()?;
            let cells = |(version, values)| Cells { id: id.clone(), version, values };
            Ok(Difference { replayed: version.zip(values).map(cells), id, found_version })
        };
        let page =
            select.query_and_then((table as i64, &*after, DIFFERENCES_PER_PAGE), difference)?;
        let page: Vec<_> = page.collect::<Result<_>>()?;
        *after = page.last().map(|last| last.id.clone());
        Ok(after.is_some().then_some(page))
    }
}

fn digest(row: &Cells) -> i64 {
    let mut hasher = DefaultHasher::new();
    row.texts().for_each(|text| text.hash(&mut hasher));
    hasher.finish() as i64
}
