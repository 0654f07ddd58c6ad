//! The query side. Tables are only reached through [`Reads`], which is only handed out once they
//! hold everything of the wanted topics that was published before it was asked for. So a caller
//! sees their own writes, on any replica.

mod cache;
mod catch_up;
mod row;
mod select;

pub use cache::Cache;
pub use row::Row;
pub use select::{Order, Select};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Error, Result, Service,
    http::{List, Page},
};

#[derive(Clone)]
pub struct Reads {
    service: Service,
    /// Changes with every event of the topics that were waited for.
    epoch: u64,
}

impl Reads {
    /// Each row as a tuple of its columns.
    pub async fn rows<T: DeserializeOwned>(&self, select: Select) -> Result<Vec<T>> {
        let rows = self.query(select).await?.into_iter();
        Ok(rows.map(|row| serde_json::from_value(Value::Array(row))).collect::<Result<_, _>>()?)
    }

    /// The JSON document in each row's first column.
    pub async fn documents<T: DeserializeOwned>(&self, select: Select) -> Result<Vec<T>> {
        self.query(select).await?.iter().map(|row| document(row)).collect()
    }

    pub async fn document<T: DeserializeOwned>(&self, select: Select) -> Result<Option<T>> {
        Ok(self.documents(select).await?.pop())
    }

    /// One page of [`documents`](Self::documents). Its cost does not grow with the pages before it.
    pub async fn page<T: DeserializeOwned>(
        &self,
        select: Select,
        order: Order,
        page: &Page,
    ) -> Result<List<T>> {
        let limit = page.limit()?;
        let mut rows = self.query(select.paged(order, page.after()?, limit + 1)).await?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let last_key = rows.last().and_then(|row| row.last()?.as_str()).filter(|_| has_more);
        let items = rows.iter().map(|row| document(row)).collect::<Result<_>>()?;
        Ok(List { items, next_cursor: last_key.map(Page::cursor_after) })
    }

    async fn query(&self, select: Select) -> Result<Vec<Vec<Value>>> {
        let (tables, expected) = (&self.service.ports().read_model, select.expected);
        let (sql, parameters) = select.build()?;
        if let Some((count, topic)) = expected {
            let projected = self.service.projected(topic);
            let rows = tables.query(sql.clone(), parameters.clone()).await?;
            if rows.len() >= count
                || self.service.await_projections(Some(&[topic])).await? <= projected
            {
                return Ok(rows);
            }
        }
        tables.query(sql, parameters).await
    }
}

fn document<T: DeserializeOwned>(row: &[Value]) -> Result<T> {
    let json = row.first().and_then(Value::as_str);
    Ok(serde_json::from_str(json.ok_or_else(|| Error::internal("the first column is not text"))?)?)
}
