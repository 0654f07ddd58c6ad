//! Turns files into entries and documents. Nothing here touches a store, and nothing guesses.

mod amounts;
mod cells;
mod columns;
mod dates;
mod document;
mod list;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod units;
mod unpacking;
mod workbook;

use std::sync::LazyLock;

pub use amounts::DecimalMark;
pub use columns::ImportField;
pub use dates::DateOrder;
use deuce_kernel::Refusal;
use deuce_runtime::{Error, Result};
pub use document::read_document;
pub use list::{MemberList, read_list};
use serde::{Deserialize, Serialize};
pub use table::ImportLayout;
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

pub const MOST_ROWS: usize = 200_000;

/// The answers to what a member list can leave open.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ListOptions {
    /// A JSON object from a column's heading, or its number from 1, to a field or to `ignore`.
    #[param(example = r#"{"Konto": "balance", "3": "ignore"}"#)]
    pub columns: Option<String>,
    /// How to read 03/04/1971.
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// How to read 1.234.
    #[param(inline)]
    pub decimal_mark: Option<DecimalMark>,
    /// The row with the headings, or 0 if there is none.
    pub header_row: Option<u32>,
    /// The name of the workbook's sheet.
    pub sheet: Option<String>,
}

/// Something that the caller must say before a list can be imported.
#[derive(Debug, Serialize, ToSchema)]
pub struct ImportDoubt {
    /// Such as `ambiguous_dates`.
    pub code: &'static str,
    /// The query parameter that answers it.
    pub option: &'static str,
    /// The values that the parameter can take, where they are few.
    pub choices: Vec<String>,
    pub column: Option<String>,
    pub detail: String,
}

impl ImportDoubt {
    fn new(code: &'static str, option: &'static str, detail: String) -> Self {
        Self { code, option, choices: vec![], column: None, detail }
    }
}

/// Runs work that takes a core and much memory: off the async threads, and one at a time.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T> {
    static TURN: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(1));
    let turn = TURN.acquire().await.map_err(Error::internal)?;
    let done = tokio::task::spawn_blocking(move || (work(), turn).0).await;
    // A library that panics over a damaged file must not count against the circuit breaker.
    Ok(done.unwrap_or_else(|_| Err(unreadable("it is damaged")))?)
}

fn unreadable(cause: impl std::fmt::Display) -> Refusal {
    Refusal::invalid("unreadable_file", format!("the file cannot be read: {cause}"))
}

fn too_large(cause: impl std::fmt::Display) -> Refusal {
    Refusal::too_large("too_large", format!("the file is too large: {cause}"))
}

/// The one answer that all the evidence in a column agrees on.
fn agreed<T: PartialEq>(mut evidence: impl Iterator<Item = T>) -> Option<T> {
    let first = evidence.next()?;
    evidence.all(|other| other == first).then_some(first)
}
