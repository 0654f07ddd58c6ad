//! How the member service has mail sent. Its event only says that a mail is due. The bulletin
//! service asks for the address, and for a fresh code, at the moment of sending.

use deuce_kernel::events;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{MemberId, Name};

/// A route of the member service that is never public. It answers `null` if there is no address.
pub const RECIPIENT_PATH: &str = "/internal/member/recipient";

events! {
    /// The subject is the member's id.
    pub enum AccessEvent of "member" / "access", each with AccessMail {
        /// A manager invited the member, or someone asked to reset their password.
        AccessMailRequested,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccessMail {
    pub member_id: MemberId,
    pub purpose: AccessPurpose,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AccessPurpose {
    Invitation,
    Reset,
}

impl AccessPurpose {
    /// For how long a code works.
    pub fn hours(self) -> i64 {
        match self {
            Self::Invitation => 14 * 24,
            Self::Reset => 2,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecipientQuery {
    pub member_id: MemberId,
    /// The members whom the mail is to name.
    pub mentioned: Vec<MemberId>,
    /// Makes a code, which replaces the last one that was mailed for this purpose.
    pub code_for: Option<AccessPurpose>,
}

/// Not `Debug`, so that it cannot slip into a log.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipient {
    pub name: Name,
    pub email: String,
    pub mentioned: Vec<Name>,
    pub code: Option<String>,
}

/// The bulletin service's answer to `GET /mail`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct MailStatus {
    /// Whether this deployment sends mail.
    pub configured: bool,
}
