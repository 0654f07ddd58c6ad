use async_trait::async_trait;
use futures::future::BoxFuture;
use serde_json::Value;

use super::Dependency;
use crate::{Result, Row};

/// One service's SQL tables. Values are null, 64-bit integers or text.
#[async_trait]
pub trait ReadModel: Dependency {
    /// Applies the migrations that are missing, if any. `refill` runs before they take effect,
    /// so that no reader can take the new, empty tables for complete.
    async fn migrate(
        &self,
        migrations: &[Migration],
        refill: BoxFuture<'_, Result<()>>,
    ) -> Result<()>;

    /// Parameters are `$1`, `$2` and so on, in that order. Only a repair writes through this.
    async fn query(&self, sql: String, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>>;

    /// In one transaction, stores each row unless the table has it in that version or a later one.
    /// The rows are distinct, and sorted by table and id.
    async fn upsert(&self, rows: Vec<Row>) -> Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub struct Migration {
    pub name: &'static str,
    /// In the subset that SQLite and PostgreSQL share.
    pub sql: &'static str,
}
