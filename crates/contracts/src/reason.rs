use deuce_kernel::Refusal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::MemberId;

/// Why a saga failed, or why something was cancelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// Stable, such as `no_court_free`.
    pub code: String,
    /// The same in plain words.
    pub detail: String,
    /// The player whom it concerns, if it is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<MemberId>,
}

impl Reason {
    pub fn new(code: &str, detail: impl Into<String>) -> Self {
        Self { code: code.to_owned(), detail: detail.into(), member: None }
    }

    pub fn concerning(self, member: MemberId) -> Self {
        Self { member: Some(member), ..self }
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self::new(&refusal.code, refusal.detail)
    }
}
