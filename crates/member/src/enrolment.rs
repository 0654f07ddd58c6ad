//! Adding a member and editing one: the two use cases that write personal data.

use deuce_contracts::{
    ClubId, Day, MemberId, Name,
    member::{Level, Member, MemberState, Plan, Role},
};
use deuce_kernel::Refusal;
use deuce_runtime::{Context, Result, http::nullable};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    domain::{
        Email, MemberChanges, MemberCommand, Membership, Password, Profile, Questionnaire,
        UserName, check_birth_date,
    },
    passwords,
    profiles::{self, Person},
    sessions,
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewMember {
    pub name: Name,
    pub email: Option<Email>,
    /// Without one, the member cannot sign in yet.
    pub password: Option<Password>,
    /// Made from the name, if there is a password but no user name.
    pub user_name: Option<UserName>,
    pub member_number: Option<Name>,
    /// The member's key in another system, by which an import finds them again.
    pub external_id: Option<Name>,
    pub birth_date: Option<Day>,
    pub role: Option<Role>,
    pub level: Option<Level>,
    pub plan: Option<Plan>,
}

impl NewMember {
    pub fn signing_up(name: Name, email: Email, password: Password) -> Self {
        let (email, password) = (Some(email), Some(password));
        Self {
            name,
            email,
            password,
            user_name: None,
            member_number: None,
            external_id: None,
            birth_date: None,
            role: None,
            level: None,
            plan: None,
        }
    }
}

pub async fn enrol(
    context: &Context,
    member_id: MemberId,
    club_id: Option<ClubId>,
    state: MemberState,
    new: NewMember,
) -> Result<Person> {
    let NewMember {
        name,
        email,
        password,
        user_name,
        member_number,
        external_id,
        birth_date,
        role,
        level,
        plan,
    } = new;
    check_birth_date(birth_date, context.now())?;
    let password_hash = passwords::hash_if_given(password).await?;
    let profile = Profile {
        email,
        user_name,
        member_number,
        external_id,
        birth_date,
        password_hash,
        ..Profile::new(name, context.now())
    };
    let role = role.unwrap_or_default();
    let member = Member {
        member_id,
        club_id,
        role,
        state,
        level,
        plan,
        favourites: vec![],
        profile: Uuid::now_v7(),
    };
    let register = MemberCommand::Register(member.clone());
    profiles::save(context, &member, &profile.able_to_sign_in(member_id), register, None).await
}

/// A field that is left out stays as it is, and `null` clears it.
#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberEdit {
    pub name: Option<Name>,
    #[serde(default, deserialize_with = "nullable")]
    pub email: Option<Option<Email>>,
    pub user_name: Option<UserName>,
    #[serde(default, deserialize_with = "nullable")]
    pub birth_date: Option<Option<Day>>,
    /// Signs the member out everywhere.
    pub password: Option<Password>,
    /// Needed to change one's own password.
    pub current_password: Option<String>,
    /// For each question of the club's questionnaire, the index of the chosen answer, from 0.
    /// They set the level, unless that is given too.
    #[serde(default, deserialize_with = "nullable")]
    pub answers: Option<Option<Vec<usize>>>,
    /// Up to 100 members of the same club.
    pub favourites: Option<Vec<MemberId>>,
    /// For managers only.
    #[serde(default, deserialize_with = "nullable")]
    pub member_number: Option<Option<Name>>,
    /// For managers only.
    #[serde(default, deserialize_with = "nullable")]
    pub external_id: Option<Option<Name>>,
    /// For managers only.
    pub role: Option<Role>,
    /// For managers only. Members answer the questionnaire.
    #[serde(default, deserialize_with = "nullable")]
    pub level: Option<Option<Level>>,
    /// For managers only.
    #[serde(default, deserialize_with = "nullable")]
    pub plan: Option<Option<Plan>>,
}

pub async fn edit(context: &Context, person: Person, mut edit: MemberEdit) -> Result<Person> {
    let (id, old) = (person.member.member_id, person.profile.clone());
    check_birth_date(edit.birth_date.flatten(), context.now())?;
    if let Some(Some(answers)) = &edit.answers {
        let no_club = || Refusal::conflict("no_club", "only a member of a club has a level");
        let club = person.member.club_id.ok_or_else(no_club)?;
        let level = context.load::<Questionnaire>(&club).await?.state.level(answers)?;
        edit.level.get_or_insert(Some(level));
    }
    let new_hash = passwords::hash_if_given(edit.password).await?;
    let signs_out = new_hash.is_some();
    let profile = Profile {
        name: edit.name.unwrap_or(old.name),
        email: edit.email.unwrap_or(old.email),
        user_name: edit.user_name.or(old.user_name),
        member_number: edit.member_number.unwrap_or(old.member_number),
        external_id: edit.external_id.unwrap_or(old.external_id),
        birth_date: edit.birth_date.unwrap_or(old.birth_date),
        answers: edit.answers.unwrap_or(old.answers),
        password_hash: new_hash.or(old.password_hash),
        since: old.since,
    }
    .able_to_sign_in(id);
    let MemberEdit { role, level, plan, favourites, .. } = edit;
    let mut changes = MemberChanges { role, level, plan, favourites, profile: None };

    if profile == person.profile {
        let outcome = context.execute::<Membership>(&id, MemberCommand::Change(changes)).await?;
        return Ok(Person {
            member: outcome.state.member()?.clone(),
            version: outcome.version,
            profile,
        });
    }
    let member = Member { profile: Uuid::now_v7(), ..person.member.clone() };
    changes.profile = Some((person.member.profile, member.profile));
    let saved =
        profiles::save(context, &member, &profile, MemberCommand::Change(changes), Some(&person))
            .await?;
    if signs_out {
        sessions::end_all(context, id).await?;
    }
    Ok(saved)
}
