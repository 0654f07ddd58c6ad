//! Reading a whole store, a page at a time.

use std::sync::Arc;

use anyhow::{Context, Result};
use deuce_runtime::ports::{Commit, EventStore, Record, StreamPosition};

const COMMITS_PER_PAGE: usize = 1000;
/// Few, because a record may be a file of several megabytes.
const RECORDS_PER_PAGE: usize = 32;

/// One whole stream after another.
pub struct Commits {
    store: Arc<dyn EventStore>,
    after: Option<StreamPosition>,
}

impl Commits {
    pub fn of(store: &Arc<dyn EventStore>) -> Self {
        Self { store: store.clone(), after: None }
    }

    pub async fn next_page(&mut self) -> Result<Option<Vec<Commit>>> {
        let page = self.store.scan(self.after.as_ref(), COMMITS_PER_PAGE).await;
        let page = page.with_context(|| match &self.after {
            Some(last) => format!("cannot read the commits after {}", last.stream),
            None => "cannot read the commits".to_owned(),
        })?;
        let Some(last) = page.last() else { return Ok(None) };
        self.after = Some(last.position());
        Ok(Some(page))
    }
}

pub struct Records {
    store: Arc<dyn EventStore>,
    prefix: &'static str,
    after: String,
}

impl Records {
    pub fn of(store: &Arc<dyn EventStore>, prefix: &'static str) -> Self {
        Self { store: store.clone(), prefix, after: String::new() }
    }

    pub async fn next_page(&mut self) -> Result<Option<Vec<Record>>> {
        let page = self.store.list_records(self.prefix, &self.after, RECORDS_PER_PAGE).await?;
        let Some(last) = page.last() else { return Ok(None) };
        self.after = last.key.clone();
        Ok(Some(page))
    }
}
