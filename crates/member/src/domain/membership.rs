use deuce_contracts::{
    MemberId,
    member::{Level, Member, MemberEvent, MemberState, Plan, Role},
};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Membership(Option<Member>);

pub enum MemberCommand {
    Register(Member),
    Approve,
    Change(MemberChanges),
    Lock,
    Unlock,
    Erase,
}

#[derive(Default)]
pub struct MemberChanges {
    pub role: Option<Role>,
    pub level: Option<Option<Level>>,
    pub plan: Option<Option<Plan>>,
    pub favourites: Option<Vec<MemberId>>,
    /// The revision of the profile that was edited, and the revision that resulted.
    pub profile: Option<(Uuid, Uuid)>,
}

impl Membership {
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// The member, unless they never registered or have been erased.
    pub fn member(&self) -> Result<&Member, Refusal> {
        let member = self.0.as_ref().filter(|member| member.state != MemberState::Erased);
        member.ok_or_else(|| Refusal::not_found("unknown_member", "there is no such member"))
    }

    fn change(&self, changes: &MemberChanges) -> Decision<MemberEvent> {
        let member = self.member()?;
        ensure(changes.profile.is_none_or(|(edited, _)| edited == member.profile), || {
            Refusal::conflict("lost_race", "the member was changed at the same moment; try again")
        })?;
        let changed = Member {
            role: changes.role.unwrap_or(member.role),
            level: changes.level.unwrap_or(member.level),
            plan: changes.plan.as_ref().unwrap_or(&member.plan).clone(),
            favourites: changes.favourites.as_ref().unwrap_or(&member.favourites).clone(),
            profile: changes.profile.map_or(member.profile, |(_, result)| result),
            ..member.clone()
        };
        ensure(changed.club_id.is_some() || changed.role == Role::Operator, || {
            Refusal::conflict("no_club", "role: someone who is in no club can only be an operator")
        })?;
        ensure(!changed.favourites.contains(&member.member_id), || {
            Refusal::invalid("invalid_value", "favourites: nobody can be their own partner")
        })?;
        Ok((changed != *member)
            .then_some(MemberEvent::MemberChanged(changed))
            .into_iter()
            .collect())
    }

    /// Moves to `target` from one of the states in `from`. Being there already is no error.
    fn moved(
        &self,
        from: &[MemberState],
        target: MemberState,
        event: fn(Member) -> MemberEvent,
    ) -> Decision<MemberEvent> {
        let member = self.member()?;
        if member.state == target {
            return Ok(vec![]);
        }
        ensure(from.contains(&member.state), || {
            Refusal::conflict(
                "wrong_state",
                format!("the member is {:?}", member.state).to_lowercase(),
            )
        })?;
        Ok(vec![event(Member { state: target, ..member.clone() })])
    }

    fn erase(&self) -> Decision<MemberEvent> {
        if self.0.as_ref().is_some_and(|member| member.state == MemberState::Erased) {
            return Ok(vec![]);
        }
        let member = self.member()?.clone();
        let erased = Member {
            state: MemberState::Erased,
            level: None,
            plan: None,
            favourites: vec![],
            ..member
        };
        Ok(vec![MemberEvent::MemberErased(erased)])
    }
}

impl Aggregate for Membership {
    type Id = MemberId;
    type Command = MemberCommand;
    type Event = MemberEvent;

    fn decide(&self, command: &MemberCommand, _: Timestamp) -> Decision<MemberEvent> {
        use MemberState::{Active, Locked, Pending};
        match command {
            MemberCommand::Register(member) => {
                ensure(!self.exists(), || {
                    Refusal::conflict("already_exists", "the member exists already")
                })?;
                Ok(vec![MemberEvent::MemberRegistered(member.clone())])
            }
            MemberCommand::Approve => self.moved(&[Pending], Active, MemberEvent::MemberApproved),
            MemberCommand::Change(changes) => self.change(changes),
            MemberCommand::Lock => self.moved(&[Active], Locked, MemberEvent::MemberLocked),
            MemberCommand::Unlock => self.moved(&[Locked], Active, MemberEvent::MemberUnlocked),
            MemberCommand::Erase => self.erase(),
        }
    }

    fn evolve(&mut self, event: &MemberEvent) {
        self.0 = Some(event.data().clone());
    }
}
