use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::notice::NoticeKind;

/// For each kind of notification, whether the member wants it.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct NoticeChoices(BTreeMap<NoticeKind, bool>);

impl NoticeChoices {
    fn has(&self, kind: NoticeKind) -> bool {
        self.0.get(&kind).copied().unwrap_or(true)
    }

    /// A refund is told in place of its cancellation, so either choice brings it.
    pub fn allow(&self, kind: NoticeKind) -> bool {
        self.has(kind) || (kind == NoticeKind::Refunded && self.has(NoticeKind::Cancelled))
    }

    fn with(&self, changes: &Self) -> Self {
        let chosen = |kind| changes.0.get(&kind).copied().unwrap_or(self.has(kind));
        Self(NoticeKind::ALL.into_iter().map(|kind| (kind, chosen(kind))).collect())
    }
}

/// Everything is on until the member turns it off.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct NoticePreferences {
    pub in_app: NoticeChoices,
    pub mail: NoticeChoices,
}

impl NoticePreferences {
    /// The result lists every kind.
    pub fn with(&self, changes: &Self) -> Self {
        Self { in_app: self.in_app.with(&changes.in_app), mail: self.mail.with(&changes.mail) }
    }
}
