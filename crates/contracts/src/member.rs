//! What the member service publishes.

use deuce_kernel::events;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{ClubId, Currency, MemberId, Name, Zone, checked_text};

events! {
    pub enum ClubEvent of "member" / "club", each with Club {
        /// A club was founded.
        ClubFounded,
        /// Its name, zone or join policy changed.
        ClubChanged,
        /// Its members can no longer sign in or play. Its managers can still manage it.
        ClubLocked,
        /// The lock was lifted.
        ClubUnlocked,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Club {
    pub club_id: ClubId,
    pub name: Name,
    /// The clubs above this one, from the top down.
    pub ancestors: Vec<ClubId>,
    pub time_zone: Zone,
    pub currency: Currency,
    pub join_policy: JoinPolicy,
    pub locked: bool,
}

impl Club {
    /// Whether this is `other` or a club below it.
    pub fn is_within(&self, other: ClubId) -> bool {
        self.club_id == other || self.ancestors.contains(&other)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JoinPolicy {
    #[default]
    Approval,
    Open,
}

events! {
    pub enum MemberEvent of "member" / "member", each with Member {
        /// Someone joined a club, or asked to.
        MemberRegistered,
        /// A manager approved the registration.
        MemberApproved,
        /// The role, level, plan, favourites or personal data changed.
        MemberChanged,
        /// The member can no longer sign in or play.
        MemberLocked,
        /// The lock was lifted.
        MemberUnlocked,
        /// The member has left for good, and their personal data is deleted.
        MemberErased,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub member_id: MemberId,
    /// Never changes. Absent for an operator who belongs to no club.
    pub club_id: Option<ClubId>,
    pub role: Role,
    pub state: MemberState,
    pub level: Option<Level>,
    pub plan: Option<Plan>,
    /// The members whom this one likes to play with.
    pub favourites: Vec<MemberId>,
    /// Names the erasable record that holds the personal data.
    pub profile: Uuid,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Member,
    /// Of the member's own club and those below it.
    Manager,
    /// Of everything.
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum MemberState {
    Pending,
    Active,
    Locked,
    Erased,
}

checked_text!(Plan, "a membership plan's name of 1 to 40 characters", example = "junior", |text| {
    let name = text.parse::<Name>().ok().filter(|name| name.chars().count() <= 40);
    name.map(|name| name.to_lowercase())
});

/// Playing strength, from 0 (new to the game) to 10, in tenths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, ToSchema)]
#[serde(try_from = "f64")]
#[schema(value_type = f64)]
pub struct Level(u8);

impl Level {
    pub fn from_tenths(tenths: u8) -> Option<Self> {
        (tenths <= 100).then_some(Self(tenths))
    }

    /// Rounded to a tenth. No levels have no mean.
    pub fn mean(levels: &[Self]) -> Option<Self> {
        let tenths: usize = levels.iter().map(|level| usize::from(level.0)).sum();
        Some(Self((tenths + levels.len() / 2).checked_div(levels.len())? as u8))
    }

    pub fn tenths(self) -> u8 {
        self.0
    }
}

impl TryFrom<f64> for Level {
    type Error = &'static str;

    fn try_from(level: f64) -> Result<Self, Self::Error> {
        let fits = (0.0..=10.0).contains(&level);
        fits.then_some(Self((level * 10.0).round() as u8)).ok_or("expected a level from 0 to 10")
    }
}

impl Serialize for Level {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % 10 {
            0 => serializer.serialize_u8(self.0 / 10),
            _ => serializer.serialize_f64(f64::from(self.0) / 10.0),
        }
    }
}
