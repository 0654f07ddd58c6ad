//! Personal data, in records beside the events.
//!
//! A record never changes. An edit writes a new revision, the event then points to it, and the
//! old one is deleted: so whatever a crash interrupts, events and records agree.

use deuce_contracts::{MemberId, member::Member};
use deuce_kernel::Refusal;
use deuce_runtime::{Context, Error, Result, Service};
use uuid::Uuid;

use crate::{
    claims::Claim,
    domain::{MemberCommand, Membership, Profile},
};

#[derive(Clone)]
pub struct Person {
    pub member: Member,
    pub version: u64,
    pub profile: Profile,
}

fn prefix(member: MemberId) -> String {
    format!("profile/{member}/")
}

fn key(member: MemberId, revision: Uuid) -> String {
    format!("{}{revision}", prefix(member))
}

/// `None` if a later revision has replaced it.
pub async fn revision_of(service: &Service, member: &Member) -> Result<Option<Profile>> {
    service.records().get(key(member.member_id, member.profile)).await
}

pub async fn find(service: &Service, id: MemberId) -> Result<Option<Person>> {
    let mut missing = None;
    loop {
        let loaded = service.load::<Membership>(&id).await?;
        let Ok(member) = loaded.state.member() else { return Ok(None) };
        if let Some(profile) = revision_of(service, member).await? {
            return Ok(Some(Person { member: member.clone(), version: loaded.version, profile }));
        }
        if missing.replace(member.profile) == Some(member.profile) {
            return Err(Error::internal(format!("the profile of member {id} is missing")));
        }
    }
}

pub async fn get(service: &Service, id: MemberId) -> Result<Person> {
    let unknown = || Refusal::not_found("unknown_member", format!("there is no member {id}"));
    Ok(find(service, id).await?.ok_or_else(unknown)?)
}

/// Stores `profile` as the revision `member.profile`, and executes the command that points to it.
pub async fn save(
    context: &Context,
    member: &Member,
    profile: &Profile,
    command: MemberCommand,
    replaced: Option<&Person>,
) -> Result<Person> {
    let id = member.member_id;
    let written = async {
        for claim in Claim::all_of(member, profile) {
            claim.take(context, id).await?;
        }
        context.records().put(key(id, member.profile), profile).await?;
        match replaced {
            Some(_) => context.execute::<Membership>(&id, command).await,
            None => context.create::<Membership>(&id, command).await,
        }
    };
    match written.await {
        Ok(outcome) if !outcome.replayed => {
            if let Some(old) = replaced {
                discard(context, &old.member, &old.profile).await?;
            }
            let member = outcome.state.member()?.clone();
            Ok(Person { member, version: outcome.version, profile: profile.clone() })
        }
        // After an outage the command may have been stored, and then its record must stay.
        Err(error) if error.is_outage() => Err(error),
        without_effect => {
            discard(context, member, profile).await?;
            without_effect?;
            get(context, id).await
        }
    }
}

/// Deletes a revision that no event points to, and the claims that only it needed.
async fn discard(service: &Service, member: &Member, profile: &Profile) -> Result<()> {
    let current = find(service, member.member_id).await?;
    let needed =
        current.map(|person| Claim::all_of(&person.member, &person.profile)).unwrap_or_default();
    for claim in Claim::all_of(member, profile).iter().filter(|claim| !needed.contains(claim)) {
        claim.release(service, member.member_id).await?;
    }
    service.records().delete(key(member.member_id, member.profile)).await
}

/// Deletes every revision, including any that a crash left behind.
pub async fn delete_all(service: &Service, member: &Member) -> Result<()> {
    let prefix = prefix(member.member_id);
    for record in service.records().list(&prefix, "", 1000).await? {
        for claim in Claim::all_of(member, &serde_json::from_slice(&record.value)?) {
            claim.release(service, member.member_id).await?;
        }
    }
    service.records().delete_all(&prefix).await
}
