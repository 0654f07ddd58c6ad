use std::time::Duration;

use anyhow::anyhow;
use async_trait::async_trait;
use deuce_runtime::{
    Error, Result, Row,
    ports::{Dependency, Migration, ReadModel},
};
use futures::future::BoxFuture;
use serde_json::Value;
use sqlx::{
    Arguments, AssertSqlSafe, Column, ConnectOptions, Encode, PgPool, Row as _, Type, TypeInfo,
    postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow},
};

use crate::sql::{
    APPLIED_MIGRATIONS, CREATE_MIGRATIONS, by_table, missing_migrations, upsert_newer,
};

const NAME: &str = "postgresql";
const CONNECTIONS: u32 = 5;
const PATIENCE: Duration = Duration::from_secs(5);
const UNKNOWN_DATABASE: &str = "3D000";
const UNKNOWN_TABLE: &str = "42P01";
const URL_PARAMETERS: &str = "sslmode sslrootcert sslcert sslkey ssl-mode ssl-root-cert ssl-ca \
    ssl-cert ssl-key host hostaddr port dbname user password options statement-cache-capacity";

pub fn options(url: &str) -> anyhow::Result<PgConnectOptions> {
    let invalid = || anyhow!("the PostgreSQL URL is not valid");
    let mut url = url::Url::parse(url).map_err(|_| invalid())?;
    // The driver would log any other parameter with its value, which may be a password.
    let (known, others): (Vec<_>, Vec<_>) =
        url.query_pairs().into_owned().partition(|(name, _)| {
            URL_PARAMETERS.split(' ').any(|known| known == name) || name.starts_with("options[")
        });
    if !others.is_empty() {
        tracing::warn!("ignoring the PostgreSQL URL's parameters other than {URL_PARAMETERS}");
    }
    url.query_pairs_mut().clear().extend_pairs(known);
    let options = PgConnectOptions::from_url(&url).map_err(|_| invalid())?;
    Ok(options.application_name("deuce").disable_statement_logging())
}

/// One service's schema.
pub struct Postgres {
    pool: PgPool,
    schema: String,
}

impl Postgres {
    pub fn new(options: PgConnectOptions, schema: String) -> Self {
        let settings = [
            ("search_path", &*schema),
            ("client_min_messages", "warning"),
            ("jit", "off"),
            // A plan that was made for a small table is kept while an import makes that large.
            ("enable_seqscan", "off"),
        ];
        let pool = PgPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(Duration::from_secs(3))
            .idle_timeout(Duration::from_secs(30))
            .test_before_acquire(false);
        Self { pool: pool.connect_lazy_with(options.options(settings)), schema }
    }

    pub async fn migration_names(&self) -> Result<Vec<String>> {
        run(self.applied_migrations()).await
    }

    pub async fn drop_schema(&self) -> Result<()> {
        let sql = format!("DROP SCHEMA IF EXISTS {} CASCADE", self.schema);
        match sqlx::raw_sql(AssertSqlSafe(sql)).execute(&self.pool).await {
            Err(error) if !has_code(&error, UNKNOWN_DATABASE) => Err(failure(error)),
            _ => Ok(()),
        }
    }

    async fn applied_migrations(&self) -> sqlx::Result<Vec<String>> {
        match sqlx::query_scalar(APPLIED_MIGRATIONS).fetch_all(&self.pool).await {
            Err(error) if has_code(&error, UNKNOWN_TABLE) => Ok(vec![]),
            Err(error) if has_code(&error, UNKNOWN_DATABASE) => {
                self.create_database().await.map(|()| vec![])
            }
            applied => applied,
        }
    }

    async fn create_database(&self) -> sqlx::Result<()> {
        let options = self.pool.connect_options();
        let name = options.get_database().unwrap_or(options.get_username()).replace('"', "\"\"");
        let mut server = PgConnectOptions::clone(&options).database("postgres").connect().await?;
        let created = sqlx::query(AssertSqlSafe(format!("CREATE DATABASE \"{name}\"")))
            .execute(&mut server)
            .await;
        // Another service may have been first. If not, the next connection fails and says why.
        if let Err(error) = created {
            tracing::debug!(%error, "cannot create the PostgreSQL database");
        }
        Ok(())
    }
}

#[async_trait]
impl Dependency for Postgres {
    fn name(&self) -> &'static str {
        NAME
    }

    async fn ping(&self) -> Result<()> {
        run(sqlx::query("SELECT 1").execute(&self.pool)).await.map(drop)
    }
}

#[async_trait]
impl ReadModel for Postgres {
    async fn migrate(
        &self,
        migrations: &[Migration],
        refill: BoxFuture<'_, Result<()>>,
    ) -> Result<()> {
        if missing_migrations(migrations, &run(self.applied_migrations()).await?).is_none() {
            return Ok(());
        }
        let schema = &self.schema;
        let mut transaction = run(self.pool.begin()).await?;
        // Replicas may all get here at once. One migrates; the others then find nothing to do.
        let prepare = format!(
            "SELECT pg_advisory_xact_lock(hashtext('{schema}')); \
             CREATE SCHEMA IF NOT EXISTS {schema}; {CREATE_MIGRATIONS}"
        );
        run(sqlx::raw_sql(AssertSqlSafe(prepare)).execute(&mut *transaction)).await?;
        let applied: Vec<String> =
            run(sqlx::query_scalar(APPLIED_MIGRATIONS).fetch_all(&mut *transaction)).await?;
        let Some(mut script) = missing_migrations(migrations, &applied) else { return Ok(()) };
        if applied.is_empty() {
            // Emptied tables may be left over.
            script = format!(
                "DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema}; {CREATE_MIGRATIONS}; {script}"
            );
        }
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *transaction).await.map_err(failure)?;
        refill.await?;
        run(transaction.commit()).await
    }

    async fn query(&self, sql: String, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>> {
        let query =
            parameters.into_iter().fold(
                sqlx::query(AssertSqlSafe(sql)),
                |query, value| match value {
                    Value::String(text) => query.bind(text),
                    number => query.bind(number.as_i64()),
                },
            );
        run(query.try_map(|row| values(&row)).fetch_all(&self.pool)).await
    }

    /// One statement for all tables, with an array for each column: a single round trip.
    async fn upsert(&self, rows: Vec<Row>) -> Result<()> {
        let (mut steps, mut arrays) = (vec![], PgArguments::default());
        for (rows, number) in by_table(&rows).zip(1..) {
            let ids = Vec::from_iter(rows.iter().map(|row| &*row.id));
            let versions = Vec::from_iter(rows.iter().map(|row| row.version as i64));
            let mut sources = vec![unnested(&mut arrays, ids)?, unnested(&mut arrays, versions)?];
            for column in 0..rows[0].columns.len() {
                let values = || rows.iter().map(|row| &row.columns[column].1);
                sources.push(match values().find(|value| !value.is_null()) {
                    // Nothing tells its type.
                    None => "NULL".to_owned(),
                    Some(Value::String(_)) => {
                        unnested(&mut arrays, Vec::from_iter(values().map(Value::as_str)))?
                    }
                    Some(_) => unnested(&mut arrays, Vec::from_iter(values().map(Value::as_i64)))?,
                });
            }
            let upsert = upsert_newer(&rows[0], &format!("SELECT {}", sources.join(", ")));
            steps.push(format!("step{number} AS ({upsert})"));
        }
        let sql = AssertSqlSafe(format!("WITH {} SELECT 1", steps.join(", ")));
        run(sqlx::query_with(sql, arrays).execute(&self.pool)).await.map(drop)
    }
}

/// Adds an array, and gives the SQL that yields its items.
fn unnested<'a>(
    arrays: &mut PgArguments,
    array: impl Encode<'a, sqlx::Postgres> + Type<sqlx::Postgres>,
) -> Result<String> {
    arrays.add(array).map_err(Error::internal)?;
    Ok(format!("unnest(${})", arrays.len()))
}

fn values(row: &PgRow) -> sqlx::Result<Vec<Value>> {
    let value = |column: &sqlx::postgres::PgColumn| match column.type_info().name() {
        "INT8" => row.try_get::<Option<i64>, _>(column.ordinal()).map(Value::from),
        "INT4" => row.try_get::<Option<i32>, _>(column.ordinal()).map(Value::from),
        _ => row.try_get::<Option<String>, _>(column.ordinal()).map(Value::from),
    };
    row.columns().iter().map(value).collect()
}

async fn run<T>(call: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let ended = tokio::time::timeout(PATIENCE, call).await;
    ended.map_err(|_| Error::unavailable(NAME, "no answer in time"))?.map_err(failure)
}

fn has_code(error: &sqlx::Error, prefix: &str) -> bool {
    error
        .as_database_error()
        .and_then(|error| error.code())
        .is_some_and(|code| code.starts_with(prefix))
}

/// Bad data (22), a broken constraint (23), bad SQL (42) and a passed limit (54) are the caller's
/// fault. A missing table is not: it means that the database was wiped.
fn failure(error: sqlx::Error) -> Error {
    let ours = ["22", "23", "42", "54"].iter().any(|class| has_code(&error, class));
    if (ours && !has_code(&error, UNKNOWN_TABLE))
        || matches!(error, sqlx::Error::ColumnDecode { .. })
    {
        Error::internal(error)
    } else {
        Error::unavailable(NAME, error)
    }
}
