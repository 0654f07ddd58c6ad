use deuce_contracts::{
    ClubId, Name, Zone,
    member::{Club, ClubEvent, JoinPolicy},
};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

const DEEPEST_HIERARCHY: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClubState(Option<Club>);

pub enum ClubCommand {
    Found(Club),
    Change(ClubChanges),
    Lock,
    Unlock,
}

/// The currency cannot change, because wallets hold amounts in it.
#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClubChanges {
    pub name: Option<Name>,
    pub time_zone: Option<Zone>,
    pub join_policy: Option<JoinPolicy>,
}

/// The id of a club with an external id follows from it, so no two imports can found it twice.
pub fn club_id_of(parent: Option<ClubId>, external_id: &Name) -> ClubId {
    Uuid::new_v5(&parent.map_or(Uuid::nil(), |parent| parent.0), external_id.as_bytes()).into()
}

impl ClubState {
    pub fn club(&self) -> Result<&Club, Refusal> {
        self.0.as_ref().ok_or_else(|| Refusal::not_found("unknown_club", "there is no such club"))
    }

    fn found(&self, club: &Club) -> Decision<ClubEvent> {
        ensure(self.0.is_none(), || {
            Refusal::conflict("already_exists", "the club exists already")
        })?;
        ensure(club.ancestors.len() < DEEPEST_HIERARCHY, || {
            Refusal::invalid(
                "too_deep",
                format!("parentId: clubs nest at most {DEEPEST_HIERARCHY} deep"),
            )
        })?;
        Ok(vec![ClubEvent::ClubFounded(club.clone())])
    }

    /// The event, unless the change leaves the club as it is.
    fn changed(
        &self,
        event: fn(Club) -> ClubEvent,
        change: impl FnOnce(&mut Club),
    ) -> Decision<ClubEvent> {
        let mut club = self.club()?.clone();
        change(&mut club);
        Ok((club != *self.club()?).then(|| event(club)).into_iter().collect())
    }
}

impl Aggregate for ClubState {
    type Id = ClubId;
    type Command = ClubCommand;
    type Event = ClubEvent;

    fn decide(&self, command: &ClubCommand, _: Timestamp) -> Decision<ClubEvent> {
        match command {
            ClubCommand::Found(club) => self.found(club),
            ClubCommand::Change(changes) => self.changed(ClubEvent::ClubChanged, |club| {
                club.name = changes.name.as_ref().unwrap_or(&club.name).clone();
                club.time_zone = changes.time_zone.as_ref().unwrap_or(&club.time_zone).clone();
                club.join_policy = changes.join_policy.unwrap_or(club.join_policy);
            }),
            ClubCommand::Lock => self.changed(ClubEvent::ClubLocked, |club| club.locked = true),
            ClubCommand::Unlock => {
                self.changed(ClubEvent::ClubUnlocked, |club| club.locked = false)
            }
        }
    }

    fn evolve(&mut self, event: &ClubEvent) {
        self.0 = Some(event.data().clone());
    }
}
