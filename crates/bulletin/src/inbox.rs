//! What a member has chosen and read. It is all in records under one prefix, which erasure deletes.

use std::collections::HashSet;

use deuce_contracts::MemberId;
use deuce_runtime::{Result, Service, ports::Record};
use futures::future::{try_join, try_join_all};
use jiff::{SignedDuration, Timestamp};

use crate::domain::{
    notice::{NoticeKind, NotificationId},
    preferences::NoticePreferences,
};

/// How long a notification is listed, and so how long the mark that it was read must last.
const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);
/// Far more than a member can play in that time.
const MOST_MARKS: usize = 10_000;

pub fn key(member: MemberId, rest: &str) -> String {
    format!("member/{member}/{rest}")
}

pub async fn erase(service: &Service, member: MemberId) -> Result<()> {
    service.records().delete_all(&key(member, "")).await?;
    service.scrub_soon().await
}

pub async fn preferences(service: &Service, member: MemberId) -> Result<NoticePreferences> {
    let chosen = service.records().get(key(member, "preferences")).await?;
    Ok(NoticePreferences::default().with(&chosen.unwrap_or_default()))
}

pub async fn choose(
    service: &Service,
    member: MemberId,
    changes: &NoticePreferences,
) -> Result<NoticePreferences> {
    let chosen = preferences(service, member).await?.with(changes);
    service.records().put(key(member, "preferences"), &chosen).await.map(|()| chosen)
}

/// Which of a member's notifications are shown, and which of those are read.
pub struct Inbox {
    pub member: MemberId,
    pub kinds: Vec<NoticeKind>,
    pub since: Timestamp,
    marks: HashSet<String>,
}

impl Inbox {
    pub async fn open(service: &Service, member: MemberId) -> Result<Self> {
        let prefix = key(member, "read/");
        let marks = service.records().list(&prefix, "", MOST_MARKS);
        let (chosen, marks) = try_join(preferences(service, member), marks).await?;
        Ok(Self {
            member,
            kinds: NoticeKind::ALL.into_iter().filter(|kind| chosen.in_app.allow(*kind)).collect(),
            since: service.now() - SHOWN_FOR,
            marks: marks.into_iter().map(|mark| mark.key).collect(),
        })
    }

    pub fn is_read(&self, id: NotificationId) -> bool {
        self.marks.contains(&self.mark(id))
    }

    pub async fn mark_read(&self, service: &Service, ids: &[NotificationId]) -> Result<()> {
        let expires_at = Some(service.now() + SHOWN_FOR);
        let marks = ids.iter().map(|id| Record { key: self.mark(*id), value: vec![], expires_at });
        try_join_all(marks.map(|mark| service.records().put_record(mark))).await.map(drop)
    }

    fn mark(&self, id: NotificationId) -> String {
        key(self.member, &format!("read/{id}"))
    }
}
