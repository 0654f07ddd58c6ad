//! Keeps user names unique, and member numbers unique within a club. No aggregate sees all of
//! them, so each is reserved in a record before the profile that uses it is committed.

use deuce_contracts::{MemberId, member::Member};
use deuce_kernel::Refusal;
use deuce_runtime::{Result, Service, digest, ports::Record};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    domain::{Profile, UserName},
    profiles,
};

/// A claim that no profile backs after this long was left behind by a crash.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, PartialEq)]
pub struct Claim {
    field: &'static str,
    key: String,
}

#[derive(Serialize, Deserialize)]
struct Holder {
    member: MemberId,
    since: Timestamp,
}

impl Claim {
    pub fn of_user_name(name: &UserName) -> Self {
        Self::new("userName", &[], name)
    }

    /// Everything that a profile needs to hold.
    pub fn all_of(member: &Member, profile: &Profile) -> Vec<Self> {
        let club = member.club_id.map(|club| club.0).unwrap_or_default();
        let number = profile
            .member_number
            .as_ref()
            .map(|number| Self::new("memberNumber", club.as_bytes(), number));
        profile.user_name.as_ref().map(Self::of_user_name).into_iter().chain(number).collect()
    }

    fn new(field: &'static str, scope: &[u8], value: &str) -> Self {
        Self {
            field,
            key: format!("claim/{}", digest(&[field.as_bytes(), scope, value.as_bytes()])),
        }
    }

    pub async fn holder(&self, service: &Service) -> Result<Option<MemberId>> {
        Ok(service.records().get::<Holder>(self.key.clone()).await?.map(|holder| holder.member))
    }

    pub async fn take(&self, service: &Service, member: MemberId) -> Result<()> {
        let mine = Record::json(self.key.clone(), &Holder { member, since: service.now() }, None)?;
        while !service.records().claim(mine.clone()).await? {
            let Some(holder) = service.records().get::<Holder>(self.key.clone()).await? else {
                continue;
            };
            let is_held = holder.since + ABANDONED_AFTER > service.now()
                || self.is_backed(service, holder.member).await?;
            if is_held && holder.member == member {
                break;
            }
            if is_held || !self.may_end(service, &holder, Some(member)).await? {
                let detail = format!("{}: another member has it", self.field);
                return Err(Refusal::conflict("already_taken", detail).into());
            }
            return service.records().put_record(mine).await;
        }
        Ok(())
    }

    pub async fn release(&self, service: &Service, member: MemberId) -> Result<()> {
        if let Some(holder) = service.records().get::<Holder>(self.key.clone()).await?
            && holder.member == member
            && self.may_end(service, &holder, None).await?
        {
            service.records().delete(self.key.clone()).await?;
        }
        Ok(())
    }

    /// Of all who would delete or replace one holding, only one may.
    async fn may_end(
        &self,
        service: &Service,
        Holder { member, since }: &Holder,
        successor: Option<MemberId>,
    ) -> Result<bool> {
        let holding = format!("{} {member} {since}", self.field);
        let key = format!("claim-end/{}", digest(&[holding.as_bytes()]));
        let expiry = service.now() + ABANDONED_AFTER;
        service.records().claim(Record::json(key, &successor, Some(expiry))?).await
    }

    async fn is_backed(&self, service: &Service, holder: MemberId) -> Result<bool> {
        let person = profiles::find(service, holder).await?;
        Ok(person
            .is_some_and(|person| Self::all_of(&person.member, &person.profile).contains(self)))
    }
}
