//! The SQL that both read models share.

use deuce_runtime::{Row, ports::Migration};

pub const CREATE_MIGRATIONS: &str = "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)";
pub const APPLIED_MIGRATIONS: &str = "SELECT name FROM migrations";

/// The statements of the migrations not yet applied, each with its entry in `migrations`.
pub fn missing_migrations(migrations: &[Migration], applied: &[String]) -> Option<String> {
    let missing = migrations.iter().filter(|each| !applied.iter().any(|name| name == each.name));
    let script = |each: &Migration| {
        format!("{};\nINSERT INTO migrations VALUES ('{}');\n", each.sql, each.name)
    };
    Some(missing.map(script).collect::<String>()).filter(|script| !script.is_empty())
}

/// Splits sorted rows into the runs that one statement can write.
pub fn by_table(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.table == b.table)
}

/// `source` yields rows like `example`: the id, the version and then its columns.
pub fn upsert_newer(example: &Row, source: &str) -> String {
    let columns: Vec<_> = ["id", "version"]
        .into_iter()
        .chain(example.columns.iter().map(|(name, _)| *name))
        .collect();
    let changes: Vec<_> =
        columns[1..].iter().map(|name| format!("{name} = excluded.{name}")).collect();
    format!(
        "INSERT INTO {table} ({}) {source} ON CONFLICT (id) DO UPDATE SET {} \
         WHERE excluded.version > {table}.version",
        columns.join(", "),
        changes.join(", "),
        table = example.table,
    )
}
