//! Who sees which events live, and which circles a caller is in.

use axum::{Json, Router, extract::State, routing::get};
use deuce_contracts::{
    ClubId,
    member::{ClubEvent, MemberEvent, Role},
    session::CIRCLES_PATH,
};
use deuce_directory::Caller;
use deuce_kernel::Envelope;
use deuce_runtime::{
    Result, Select, Service,
    observe::{Audience, Circle},
};
use serde_json::json;

pub fn routes() -> Router<Service> {
    Router::new().route(CIRCLES_PATH, get(circles))
}

/// The same rights always give the same list, so the gateway can tell when they have changed.
async fn circles(State(service): State<Service>, caller: Caller) -> Result<Json<Vec<Circle>>> {
    let mut circles = vec![Circle::Member(caller.id.0)];
    match (caller.member.role, caller.member.club_id) {
        (Role::Operator, _) => circles.push(Circle::Operators),
        (Role::Manager, Some(own)) => {
            let below = Select::new("id", "clubs").filter("lineage LIKE ?", format!("%{own}%"));
            let clubs = service.read().await?.rows(below.ending("ORDER BY id")).await?;
            for (ClubId(club),) in clubs {
                circles.extend([Circle::Managers(club), Circle::Club(club)]);
            }
        }
        (_, own) => circles.extend(own.map(|club| Circle::Club(club.0))),
    }
    Ok(Json(circles))
}

pub fn club(_: &Envelope, event: ClubEvent) -> Audience {
    let club = event.data();
    let everyone = Circle::Club(club.club_id.0);
    let affected = match event {
        ClubEvent::ClubFounded(_) => club.ancestors.last().map(|parent| Circle::Managers(parent.0)),
        ClubEvent::ClubLocked(_) => Some(everyone),
        ClubEvent::ClubChanged(_) | ClubEvent::ClubUnlocked(_) => None,
    };
    Audience::default().show([everyone], club).review(affected)
}

pub fn member(_: &Envelope, event: MemberEvent) -> Audience {
    let member = event.data();
    let own = Circle::Member(member.member_id.0);
    let managers = member.club_id.map(|club| Circle::Managers(club.0));
    let standing = json!({
        "memberId": member.member_id, "clubId": member.club_id,
        "role": member.role, "state": member.state,
    });
    Audience::default().show([own].into_iter().chain(managers), standing).review([own])
}
