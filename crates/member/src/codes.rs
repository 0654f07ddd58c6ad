//! One-time codes that set a password. Only their digests are stored.
//!
//! A code is tied to the password, address and role that the member had when it was made. Using it
//! changes the password, and of two such edits one loses, so it works exactly once.

use deuce_contracts::{MemberId, mail::AccessPurpose, member::MemberState};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Context, Result, Service, digest, ports::Record};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    domain::{Password, UserName, canonical_code, printable_code},
    enrolment::{self, MemberEdit},
    profiles::{self, Person},
};

/// A member has at most one code of each channel, so a stranger's reset spoils no invitation.
#[derive(Clone, Copy, Debug)]
pub enum Channel {
    Print,
    Mail(AccessPurpose),
}

#[derive(Serialize, Deserialize)]
struct Grant {
    member: MemberId,
    account: String,
}

fn grant_key(code: &str) -> String {
    format!("code/{}", digest(&[canonical_code(code).as_bytes()]))
}

/// The records under this hold the keys of a member's grants.
fn index_prefix(member: MemberId) -> String {
    format!("codes/{member}/")
}

fn account_digest(Person { member, profile, .. }: &Person) -> Result<String> {
    Ok(digest(&[&serde_json::to_vec(&(&profile.password_hash, &profile.email, member.role))?]))
}

/// The code, and when it expires.
pub async fn issue(
    service: &Service,
    person: &Person,
    channel: Channel,
) -> Result<(String, Timestamp)> {
    let (slot, purpose) = match channel {
        Channel::Print => ("print", AccessPurpose::Invitation),
        Channel::Mail(purpose @ AccessPurpose::Invitation) => ("invitation", purpose),
        Channel::Mail(purpose @ AccessPurpose::Reset) => ("reset", purpose),
    };
    let (records, member) = (service.records(), person.member.member_id);
    let index = format!("{}{slot}", index_prefix(member));
    if let Some(replaced) = records.get(index.clone()).await? {
        records.delete(replaced).await?;
    }
    let code = printable_code(rand::random());
    let expiry = service.now() + SignedDuration::from_hours(purpose.hours());
    let grant = Grant { member, account: account_digest(person)? };
    records.put_record(Record::json(index, &grant_key(&code), Some(expiry))?).await?;
    records.put_record(Record::json(grant_key(&code), &grant, Some(expiry))?).await?;
    Ok((code, expiry))
}

/// A refusal, such as of a user name that is taken, leaves the code as it was.
pub async fn redeem(
    context: &Context,
    code: &str,
    password: Password,
    user_name: Option<UserName>,
) -> Result<Person> {
    let invalid = || Refusal::forbidden("invalid_code", "the code is wrong, used or expired");
    let grant: Grant = context.records().get(grant_key(code)).await?.ok_or_else(invalid)?;
    let person = profiles::find(context, grant.member).await?.ok_or_else(invalid)?;
    ensure(account_digest(&person)? == grant.account, invalid)?;
    ensure(person.member.state != MemberState::Locked, || {
        Refusal::forbidden("member_locked", "the member is locked")
    })?;
    let edit = MemberEdit { password: Some(password), user_name, ..MemberEdit::default() };
    let person = enrolment::edit(context, person, edit).await?;
    revoke_all(context, grant.member).await.map(|()| person)
}

pub async fn revoke_all(service: &Service, member: MemberId) -> Result<()> {
    for index in service.records().list(&index_prefix(member), "", 16).await? {
        service.records().delete(serde_json::from_slice(&index.value)?).await?;
        service.records().delete(index.key).await?;
    }
    Ok(())
}
