use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use deuce_kernel::{Refusal, ensure};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const DEFAULT_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// How many items at most; 100 unless given.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<usize>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

impl Page {
    /// As many items as a page can have, for going through a whole list.
    pub fn largest(cursor: Option<String>) -> Self {
        Self { limit: Some(LARGEST_LIMIT), cursor }
    }

    pub fn limit(&self) -> Result<usize, Refusal> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        ensure((1..=LARGEST_LIMIT).contains(&limit), || {
            Refusal::invalid("invalid_value", format!("limit must be from 1 to {LARGEST_LIMIT}"))
        })?;
        Ok(limit)
    }

    /// The sort key of the last item on the page before.
    pub fn after(&self) -> Result<Option<String>, Refusal> {
        let decode = |cursor| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok();
        self.cursor
            .as_ref()
            .filter(|cursor| !cursor.is_empty())
            .map(|cursor| decode(cursor).ok_or_else(bad_cursor))
            .transpose()
    }

    pub fn cursor_after(sort_key: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(sort_key)
    }

    /// Pages through a list that is whole in memory.
    pub fn of<T>(&self, all: impl IntoIterator<Item = T>) -> Result<List<T>, Refusal> {
        let skipped =
            self.after()?.map_or(Ok(0), |count| count.parse()).map_err(|_| bad_cursor())?;
        let mut rest = all.into_iter().skip(skipped);
        let items: Vec<_> = rest.by_ref().take(self.limit()?).collect();
        let next_cursor =
            rest.next().map(|_| Self::cursor_after(&(skipped + items.len()).to_string()));
        Ok(List { items, next_cursor })
    }
}

fn bad_cursor() -> Refusal {
    Refusal::invalid("invalid_value", "cursor is not a nextCursor of this list")
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl<T> List<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> List<U> {
        List { items: self.items.into_iter().map(convert).collect(), next_cursor: self.next_cursor }
    }
}
