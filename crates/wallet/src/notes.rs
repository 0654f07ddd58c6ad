//! The notes on a member's statement. They may name people, so they are kept in erasable records,
//! and events and tables hold only their ids.

use deuce_contracts::{MemberId, Note, member::MemberState, wallet::WalletNoteId};
use deuce_directory::Directory;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Context, Error, Outcome, Result, Service};
use futures::future::try_join_all;
use uuid::Uuid;

use crate::domain::account::Account;

/// The notes that go with one command.
#[derive(Default)]
pub struct Notes(Vec<(WalletNoteId, Note)>);

impl Notes {
    /// Each attempt gets new ids, so a repeated request cannot touch the notes of the first.
    pub fn add(&mut self, note: Option<Note>) -> Option<WalletNoteId> {
        let (id, note) = (Uuid::new_v4().into(), note.filter(|note| !note.is_empty())?);
        self.0.push((id, note));
        Some(id)
    }

    /// Stores the notes, executes the command, and deletes them if no event came to name them.
    pub async fn store_for(
        self,
        context: &Context,
        member_id: MemberId,
        command: impl Future<Output = Result<Outcome<Account>>>,
    ) -> Result<Outcome<Account>> {
        let records = context.records();
        let keys = || self.0.iter().map(|(id, note)| (key(member_id, *id), note));
        let outcome = async {
            if !self.0.is_empty() {
                try_join_all(keys().map(|(key, note)| records.put(key, note))).await?;
                // Checked after writing: an erasure that is not seen here will find the notes.
                refuse_if_erased(context, member_id).await?;
            }
            command.await
        };
        let outcome = outcome.await;
        let unused = match &outcome {
            Ok(outcome) => outcome.replayed || outcome.events.is_empty(),
            Err(error) => matches!(error, Error::Refused(_)),
        };
        if unused {
            try_join_all(keys().map(|(key, _)| records.delete(key))).await?;
        }
        outcome
    }
}

async fn refuse_if_erased(service: &Service, member_id: MemberId) -> Result<()> {
    let member = Directory::open(service).await?.member(member_id).await?;
    Ok(ensure(member.state != MemberState::Erased, || {
        Refusal::conflict("member_erased", "no note can be kept about an erased member")
    })?)
}

/// Something that is stored with the id of its note, and shown with the text.
pub trait Noted {
    fn note(&mut self) -> (MemberId, Option<WalletNoteId>, &mut Option<Note>);
}

pub async fn fill_in(service: &Service, items: &mut [impl Noted]) -> Result<()> {
    let lookups = items.iter_mut().filter_map(|item| {
        let (member_id, id, text) = item.note();
        let key = key(member_id, id?);
        Some(async { service.records().get(key).await.map(|found| *text = found) })
    });
    try_join_all(Vec::from_iter(lookups)).await.map(drop)
}

pub async fn erase(service: &Service, member_id: MemberId) -> Result<()> {
    service.records().delete_all(&key(member_id, "")).await?;
    service.scrub_soon().await
}

fn key(member_id: MemberId, id: impl std::fmt::Display) -> String {
    format!("note/{member_id}/{id}")
}
