use axum::{extract::State, http::StatusCode};
use deuce_contracts::{
    ClubId, MemberId,
    member::{MemberState, Role},
};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Context, Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    domain::{MemberCommand, Membership},
    enrolment::{self, MemberEdit, NewMember},
    passwords,
    profiles::{self, Person},
    queries::{self, MemberFilter},
    reactions,
    views::MemberView,
};

const MOST_FAVOURITES: usize = 100;

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(add_member, list_members))
        .routes(routes!(get_member, edit_member, erase_member))
        .routes(routes!(approve_member))
        .routes(routes!(lock_member))
        .routes(routes!(unlock_member))
}

/// Get the member who is signed in
#[utoipa::path(get, path = "/me", responses((status = 200, body = MemberView)))]
async fn me(caller: Caller, State(service): State<Service>) -> Result<Reply<MemberView>> {
    Ok(profiles::get(&service, caller.id).await?.reply(Reply::ok))
}

/// Add a member, who needs no approval
#[utoipa::path(post, path = "/clubs/{id}/members", responses((status = 201, body = MemberView)))]
async fn add_member(
    caller: Caller,
    call: Call,
    Path(id): Path<ClubId>,
    Json(body): Json<NewMember>,
) -> Result<Reply<MemberView>> {
    caller.managed_club(id).await?;
    may_grant(&caller, body.role)?;
    Ok(enrolment::enrol(&call, call.new_id(), Some(id), MemberState::Active, body)
        .await?
        .reply(Reply::created))
}

/// List a club's members by name
#[utoipa::path(get, path = "/clubs/{id}/members", params(MemberFilter, Page), responses((status = 200, body = List<MemberView>)))]
async fn list_members(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<ClubId>,
    Query(filter): Query<MemberFilter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<MemberView>>> {
    let as_manager = caller.manages(&*caller.visible_club(id).await?);
    queries::members(&service, id, as_manager, filter, &page).await.map(Reply::ok)
}

/// Get a member
#[utoipa::path(get, path = "/members/{id}", responses((status = 200, body = MemberView)))]
async fn get_member(
    caller: Caller,
    State(service): State<Service>,
    Path(id): Path<MemberId>,
) -> Result<Reply<MemberView>> {
    let person = profiles::get(&service, id).await?;
    let is_clubmate = person.member.club_id == caller.member.club_id
        && person.member.state != MemberState::Pending;
    match caller.self_or_managed_member(id).await {
        Ok(_) => Ok(person.reply(Reply::ok)),
        Err(_) if is_clubmate => Ok(person.reply(|view| Reply::ok(view.for_other_members()))),
        Err(refusal) => Err(refusal),
    }
}

/// Edit oneself, or a member whom one manages
#[utoipa::path(patch, path = "/members/{id}", responses((status = 200, body = MemberView)))]
async fn edit_member(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
    Json(edit): Json<MemberEdit>,
) -> Result<Reply<MemberView>> {
    Ok(edit_as(&caller, &call, id, edit).await?.reply(Reply::ok))
}

/// Edits a member, as far as the caller may.
pub async fn edit_as(
    caller: &Caller,
    call: &Context,
    id: MemberId,
    mut edit: MemberEdit,
) -> Result<Person> {
    caller.self_or_managed_member(id).await?;
    if edit.role.is_some()
        || edit.level.is_some()
        || edit.plan.is_some()
        || edit.member_number.is_some()
        || edit.external_id.is_some()
    {
        caller.managed_member(id).await?;
    }
    may_grant(caller, edit.role)?;
    let person = profiles::get(call, id).await?;
    if edit.role.is_some_and(|role| role != person.member.role) {
        not_oneself(caller, id, "change their own role")?;
    }
    if id == caller.id && edit.password.is_some() {
        let current = edit.current_password.as_deref().unwrap_or_default();
        ensure(passwords::verify(current, person.profile.password_hash.as_deref()).await?, || {
            Refusal::forbidden("wrong_password", "currentPassword is missing or wrong")
        })?;
    }
    if let Some(favourites) = &mut edit.favourites {
        favourites.sort();
        favourites.dedup();
        check_favourites(caller, &person, favourites).await?;
    }
    enrolment::edit(call, person, edit).await
}

/// Erase oneself, or a member whom one manages
///
/// Their personal data is deleted. Past games and the books stay, under an id that names nobody.
#[utoipa::path(delete, path = "/members/{id}", responses((status = 204)))]
async fn erase_member(caller: Caller, call: Call, Path(id): Path<MemberId>) -> Result<StatusCode> {
    let member = caller.self_or_managed_member(id).await?;
    if caller.is_operator() {
        not_oneself(&caller, id, "erase themselves as an operator")?;
    }
    call.execute::<Membership>(&id, MemberCommand::Erase).await?;
    reactions::forget(&call, &member).await.map(|()| StatusCode::NO_CONTENT)
}

/// Approve a registration
#[utoipa::path(post, path = "/members/{id}/approve", responses((status = 200, body = MemberView)))]
async fn approve_member(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
) -> Result<Reply<MemberView>> {
    manage(&caller, &call, id, MemberCommand::Approve).await
}

/// Lock a member
///
/// Their tokens stop working, and their open and upcoming games are cancelled.
#[utoipa::path(post, path = "/members/{id}/lock", responses((status = 200, body = MemberView)))]
async fn lock_member(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
) -> Result<Reply<MemberView>> {
    not_oneself(&caller, id, "lock themselves")?;
    manage(&caller, &call, id, MemberCommand::Lock).await
}

/// Unlock a member
#[utoipa::path(post, path = "/members/{id}/unlock", responses((status = 200, body = MemberView)))]
async fn unlock_member(
    caller: Caller,
    call: Call,
    Path(id): Path<MemberId>,
) -> Result<Reply<MemberView>> {
    manage(&caller, &call, id, MemberCommand::Unlock).await
}

async fn manage(
    caller: &Caller,
    call: &Call,
    id: MemberId,
    command: MemberCommand,
) -> Result<Reply<MemberView>> {
    caller.managed_member(id).await?;
    let outcome = call.execute::<Membership>(&id, command).await?;
    let person = Person {
        member: outcome.state.member()?.clone(),
        version: outcome.version,
        ..profiles::get(call, id).await?
    };
    Ok(person.reply(Reply::ok))
}

pub fn may_grant(caller: &Caller, role: Option<Role>) -> Result<(), Refusal> {
    if role == Some(Role::Operator) { caller.require_operator() } else { Ok(()) }
}

/// Keeps the last manager or operator from shutting everyone out.
pub(super) fn not_oneself(caller: &Caller, id: MemberId, deed: &str) -> Result<(), Refusal> {
    ensure(id != caller.id, || Refusal::forbidden("not_oneself", format!("nobody can {deed}")))
}

async fn check_favourites(caller: &Caller, person: &Person, favourites: &[MemberId]) -> Result<()> {
    let invalid = || {
        Refusal::invalid(
            "invalid_value",
            format!("favourites: expected up to {MOST_FAVOURITES} members of the same club"),
        )
    };
    ensure(favourites.len() <= MOST_FAVOURITES, invalid)?;
    let found = caller.directory.members(favourites).await?;
    let clubmates = found.iter().filter(|other| other.club_id == person.member.club_id);
    Ok(ensure(clubmates.count() == favourites.len(), invalid)?)
}
