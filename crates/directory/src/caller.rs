use std::sync::Arc;

use axum::{extract::FromRequestParts, http::request::Parts};
use deuce_contracts::{
    ClubId, MemberId,
    member::{Club, Member, MemberState, Role},
};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Error, Result, Service, http::Principal};

use crate::Directory;

/// The active member behind a request. The token says only who that is; role and state are
/// looked up each time, so a lock or a lost role takes effect on tokens already issued.
pub struct Caller {
    pub id: MemberId,
    pub member: Arc<Member>,
    pub directory: Directory,
    club: Option<Arc<Club>>,
}

impl FromRequestParts<Service> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let no_token =
            || Refusal::unauthenticated("no_token", "sign in, and send the access token");
        let Principal(id) = parts.extensions.get().copied().ok_or_else(no_token)?;
        Self::identify(service, id.into()).await
    }
}

impl Caller {
    /// Refuses a member who may not be signed in.
    pub async fn identify(service: &Service, id: MemberId) -> Result<Self> {
        let directory = Directory::open(service).await?;
        let member =
            directory.find_member(id).await?.filter(|member| member.state != MemberState::Erased);
        let member = member.ok_or_else(|| {
            Refusal::unauthenticated("invalid_token", "the account no longer exists")
        })?;
        let club = match member.club_id {
            Some(club_id) => Some(directory.club(club_id).await?),
            None => None,
        };
        // Someone has to be able to unlock a club.
        match &club {
            Some(club) if member.role == Role::Member => may_play(&member, club)?,
            _ => is_active(&member)?,
        }
        Ok(Self { id, member, directory, club })
    }

    /// The club in which the caller plays. Refused if there is none, or if it is locked.
    pub fn playing_club(&self) -> Result<&Arc<Club>, Refusal> {
        let none = || Refusal::forbidden("no_club", "only a member of a club can do this");
        let club = self.club.as_ref().ok_or_else(none)?;
        may_play(&self.member, club).map(|()| club)
    }

    pub fn is_operator(&self) -> bool {
        self.member.role == Role::Operator
    }

    pub fn manages(&self, club: &Club) -> bool {
        match self.member.role {
            Role::Operator => true,
            Role::Manager => self.member.club_id.is_some_and(|own| club.is_within(own)),
            Role::Member => false,
        }
    }

    pub fn require_operator(&self) -> Result<(), Refusal> {
        ensure(self.is_operator(), || {
            Refusal::forbidden("forbidden", "only an operator can do this")
        })
    }

    /// A club that the caller belongs to or manages.
    pub async fn visible_club(&self, id: ClubId) -> Result<Arc<Club>> {
        let club = self.directory.club(id).await?;
        ensure(self.member.club_id == Some(id) || self.manages(&club), || {
            Refusal::forbidden("forbidden", "this belongs to another club")
        })?;
        Ok(club)
    }

    pub async fn managed_club(&self, id: ClubId) -> Result<Arc<Club>> {
        let club = self.directory.club(id).await?;
        ensure(self.manages(&club), || {
            Refusal::forbidden("forbidden", "only a manager of the club can do this")
        })?;
        Ok(club)
    }

    /// A member of a club that the caller manages. Only an operator manages an operator.
    pub async fn managed_member(&self, id: MemberId) -> Result<Arc<Member>> {
        let member = self.directory.member(id).await?;
        match member.club_id.filter(|_| member.role != Role::Operator) {
            Some(club_id) => drop(self.managed_club(club_id).await?),
            None => self.require_operator()?,
        }
        Ok(member)
    }

    pub async fn self_or_managed_member(&self, id: MemberId) -> Result<Arc<Member>> {
        if id == self.id { Ok(self.member.clone()) } else { self.managed_member(id).await }
    }
}

/// Whether this is an active member of this club, and the club is not locked.
pub fn may_play(member: &Member, club: &Club) -> Result<(), Refusal> {
    ensure(member.club_id == Some(club.club_id), || {
        Refusal::forbidden("other_club", "the member belongs to another club")
    })?;
    is_active(member)?;
    ensure(!club.locked, || Refusal::forbidden("club_locked", "the club is locked"))
}

fn is_active(member: &Member) -> Result<(), Refusal> {
    let (code, detail) = match member.state {
        MemberState::Active => return Ok(()),
        MemberState::Pending => ("member_pending", "a manager has yet to approve the member"),
        MemberState::Locked => ("member_locked", "the member is locked"),
        MemberState::Erased => ("member_erased", "the member has left the club"),
    };
    Err(Refusal::forbidden(code, detail))
}
