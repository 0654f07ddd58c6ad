use async_trait::async_trait;
use deuce_runtime::{
    Result, Row,
    ports::{Migration, ReadModel},
};
use futures::future::BoxFuture;
use rusqlite::{params_from_iter, types::ValueRef};
use serde_json::Value;

use super::database::Database;
use crate::sql::{
    APPLIED_MIGRATIONS, CREATE_MIGRATIONS, by_table, missing_migrations, upsert_newer,
};

impl Database {
    pub async fn applied_migrations(&self) -> Result<Vec<String>> {
        let applied = self.write(|connection| {
            connection.execute_batch(CREATE_MIGRATIONS)?;
            connection
                .prepare_cached(APPLIED_MIGRATIONS)?
                .query_map([], |row| row.get(0))?
                .collect()
        });
        applied.await
    }
}

#[async_trait]
impl ReadModel for Database {
    async fn migrate(
        &self,
        migrations: &[Migration],
        refill: BoxFuture<'_, Result<()>>,
    ) -> Result<()> {
        let applied = self.applied_migrations().await?;
        let Some(script) = missing_migrations(migrations, &applied) else { return Ok(()) };
        refill.await?;
        self.write(move |connection| connection.execute_batch(&script)).await
    }

    async fn query(&self, sql: String, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>> {
        self.read(move |connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let width = statement.column_count();
            let values = |row: &rusqlite::Row| {
                (0..width).map(|column| from_sqlite(row.get_ref(column)?)).collect()
            };
            statement
                .query_map(params_from_iter(parameters.iter().map(to_sqlite)), values)?
                .collect()
        })
        .await
    }

    async fn upsert(&self, rows: Vec<Row>) -> Result<()> {
        self.write(move |connection| {
            for rows in by_table(&rows) {
                let values = format!("VALUES (?, ?{})", ", ?".repeat(rows[0].columns.len()));
                let sql = upsert_newer(&rows[0], &values);
                let mut statement = connection.prepare_cached(&sql)?;
                for row in rows {
                    let identity =
                        [ValueRef::from(&*row.id), ValueRef::Integer(row.version as i64)];
                    let columns = row.columns.iter().map(|(_, value)| to_sqlite(value));
                    statement.execute(params_from_iter(identity.into_iter().chain(columns)))?;
                }
            }
            Ok(())
        })
        .await
    }
}

fn to_sqlite(value: &Value) -> ValueRef<'_> {
    match value {
        Value::String(text) => text.as_str().into(),
        other => other.as_i64().map_or(ValueRef::Null, ValueRef::Integer),
    }
}

fn from_sqlite(value: ValueRef) -> rusqlite::Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        text => text.as_str()?.into(),
    })
}
