//! Clubs and members as the API shows them.

use deuce_contracts::{
    ClubId, Day, MemberId, Name,
    member::{Club, Level, Member, MemberState, Plan, Role},
    spreadsheet,
};
use deuce_runtime::http::Reply;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    domain::{Email, Profile, UserName},
    profiles::Person,
};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClubView {
    #[serde(flatten)]
    club: Club,
    parent_id: Option<ClubId>,
}

impl From<Club> for ClubView {
    fn from(club: Club) -> Self {
        Self { parent_id: club.ancestors.last().copied(), club }
    }
}

/// Other members see the name, role, state and level. The rest is null or empty for them.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberView {
    member_id: MemberId,
    club_id: Option<ClubId>,
    name: Name,
    role: Role,
    state: MemberState,
    level: Option<Level>,
    /// The last answers to the level questionnaire: an index for each question, from 0.
    answers: Option<Vec<usize>>,
    email: Option<Email>,
    user_name: Option<UserName>,
    member_number: Option<Name>,
    external_id: Option<Name>,
    birth_date: Option<Day>,
    plan: Option<Plan>,
    favourites: Vec<MemberId>,
    has_password: Option<bool>,
}

impl MemberView {
    pub fn new(member: Member, profile: Profile) -> Self {
        let Member { member_id, club_id, role, state, level, plan, favourites, .. } = member;
        let Profile {
            name,
            email,
            user_name,
            member_number,
            external_id,
            birth_date,
            answers,
            password_hash,
            ..
        } = profile;
        let has_password = Some(password_hash.is_some());
        Self {
            member_id,
            club_id,
            name,
            role,
            state,
            level,
            answers,
            email,
            user_name,
            member_number,
            external_id,
            birth_date,
            plan,
            favourites,
            has_password,
        }
    }

    /// The columns of an [`export`](crate::export).
    pub fn cells(&self) -> impl Serialize {
        let text = |text: Option<&str>| text.map(spreadsheet::guard);
        (
            text(self.member_number.as_deref()),
            text(Some(&self.name)),
            text(self.email.as_deref()),
            self.birth_date,
            self.level,
            text(self.plan.as_deref()),
            self.role,
            self.state,
            text(self.external_id.as_deref()),
            self.member_id,
        )
    }

    pub fn for_other_members(self) -> Self {
        Self {
            answers: None,
            email: None,
            user_name: None,
            member_number: None,
            external_id: None,
            birth_date: None,
            plan: None,
            favourites: vec![],
            has_password: None,
            ..self
        }
    }
}

impl Person {
    pub fn reply(self, status: impl FnOnce(MemberView) -> Reply<MemberView>) -> Reply<MemberView> {
        status(MemberView::new(self.member, self.profile)).version(self.version)
    }
}
