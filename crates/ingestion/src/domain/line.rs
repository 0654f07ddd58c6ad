//! One line of a task's history.

use deuce_contracts::{ClubId, Money, member::Member};
use deuce_kernel::Refusal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

const LONGEST_QUOTE: usize = 100;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportLine {
    /// Such as `member`, `wallet` or `court`.
    pub entity: String,
    pub operation: ImportOperation,
    pub result: ImportResult,
    /// The file's key: for a member, the external id or else the member number.
    pub external_id: Option<String>,
    /// Deuce's id. What a dry run would create has none.
    pub internal_id: Option<Uuid>,
    pub club_id: Option<ClubId>,
    /// The row as a spreadsheet counts it, or the place in the document's list, from 1.
    pub row: Option<u32>,
    /// The fields that an update changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// The opening balance that this line brings in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening_balance: Option<Money>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_approval: bool,
    #[serde(flatten)]
    pub fault: Option<ImportFault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ImportOperation {
    LookUp,
    Create,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ImportResult {
    Created,
    Updated,
    Unchanged,
    Failed,
}

/// Why a row or a step failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportFault {
    pub code: String,
    /// What is wrong, and what to do.
    pub detail: String,
    pub column: Option<String>,
    pub value: Option<String>,
}

impl ImportFault {
    pub fn new(code: &str, detail: impl Into<String>) -> Self {
        Self { code: code.to_owned(), detail: detail.into(), column: None, value: None }
    }

    pub fn at(self, column: &str, value: impl ToString) -> Self {
        let value = value.to_string().chars().take(LONGEST_QUOTE).collect();
        Self { column: Some(column.to_owned()), value: Some(value), ..self }
    }
}

impl From<Refusal> for ImportFault {
    fn from(refusal: Refusal) -> Self {
        Self::new(&refusal.code, refusal.detail)
    }
}

impl ImportLine {
    /// Of something that was looked up and needs no change, until more is known.
    pub fn new(entity: &str, external_id: Option<&str>) -> Self {
        Self {
            entity: entity.to_owned(),
            operation: ImportOperation::LookUp,
            result: ImportResult::Unchanged,
            external_id: external_id.map(|id| id.chars().take(2 * LONGEST_QUOTE).collect()),
            internal_id: None,
            club_id: None,
            row: None,
            changes: vec![],
            opening_balance: None,
            awaits_approval: false,
            fault: None,
        }
    }

    pub fn create(&mut self) {
        (self.operation, self.result) = (ImportOperation::Create, ImportResult::Created);
    }

    pub fn change(&mut self, field: &str) {
        if self.operation != ImportOperation::Create {
            (self.operation, self.result) = (ImportOperation::Update, ImportResult::Updated);
            self.changes.push(field.to_owned());
        }
    }

    pub fn fail(&mut self, fault: impl Into<ImportFault>) {
        (self.result, self.fault) = (ImportResult::Failed, Some(fault.into()));
    }

    /// Drops what the line quotes from the file, if that may be about the member. A row that
    /// failed or was only tried is tied to nobody, so it may be about anyone in its club.
    pub fn forget(&mut self, member: &Member) {
        let is_theirs = match self.internal_id {
            Some(id) if !self.has_failed() => id == member.member_id.0,
            _ => self.row.is_some() && (self.club_id.is_none() || self.club_id == member.club_id),
        };
        if is_theirs {
            self.external_id = None;
            self.fault.iter_mut().for_each(|fault| fault.value = None);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.result == ImportResult::Failed
    }
}
