//! Whom a page is for. These only steer people to the right place: the API decides what they may do.

use std::time::Duration;

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use deuce_kernel::{Refusal, ensure};
use uuid::Uuid;

use crate::{Failure, Result, visit::Visit};

const BADGE_PATIENCE: Duration = Duration::from_millis(300);

pub struct Anyone(pub Visit);

/// The visit's club is the visitor's own, if they have one.
pub struct SignedIn(pub Visit);

/// A member of a club.
pub struct Player(pub Visit);

/// The visit's club is the `{club}` in the path.
pub struct Manager(pub Visit);

pub struct Operator(pub Visit);

macro_rules! extractors {
    ($($role:ident => $admit:ident,)*) => {$(
        impl FromRequestParts<()> for $role {
            type Rejection = Failure;

            async fn from_request_parts(parts: &mut Parts, _: &()) -> Result<Self> {
                let (visit, club) = read(parts).await?;
                $admit(visit, club).await.map(Self)
            }
        }
    )*};
}

extractors! {
    Anyone => anyone,
    SignedIn => signed_in,
    Player => player,
    Manager => manager,
    Operator => operator,
}

pub fn no_such_page() -> Failure {
    Refusal::not_found("no_such_page", "the link may be incomplete or out of date").into()
}

/// Every parameter is a UUID, which makes it safe to put into a path of the API.
async fn read(parts: &mut Parts) -> Result<(Visit, Option<Uuid>)> {
    let mut visit: Visit = parts.extensions.remove().expect("the front adds the visit");
    let given = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| no_such_page())?;
    let id = |name| {
        let found = given.iter().find(|(key, _)| *key == name);
        found.map(|(_, id)| id.parse::<Uuid>().map_err(|_| no_such_page())).transpose()
    };
    visit.id = id("id")?.unwrap_or_default();
    Ok((visit, id("club")?))
}

async fn anyone(visit: Visit, _: Option<Uuid>) -> Result<Visit> {
    Ok(visit)
}

async fn signed_in(mut visit: Visit, club: Option<Uuid>) -> Result<Visit> {
    ensure(!visit.me.is_null(), || Refusal::unauthenticated("no_token", "sign in first"))?;
    let own = visit.me["clubId"].as_str().map(str::to_owned);
    if let Some(club) = club.map(|id| id.to_string()).or(own) {
        let path = format!("/clubs/{club}");
        let (club, unread) = futures::join!(visit.get(&path), unread(&visit));
        (visit.club, visit.unread) = (club?, unread);
    }
    Ok(visit)
}

/// Only for the badge on the bell, so no page fails or waits long for it.
async fn unread(visit: &Visit) -> Option<u64> {
    let is_shown = visit.form_page().is_none() && !visit.me["clubId"].is_null();
    let asking = is_shown.then(|| visit.get("/notifications/unread"))?;
    tokio::time::timeout(BADGE_PATIENCE, asking).await.ok()?.ok()?["unread"].as_u64()
}

async fn player(visit: Visit, club: Option<Uuid>) -> Result<Visit> {
    let visit = signed_in(visit, club).await?;
    only(visit, "members of a club", |visit| !visit.club.is_null())
}

async fn manager(visit: Visit, club: Option<Uuid>) -> Result<Visit> {
    only(signed_in(visit, club).await?, "managers", |visit| visit.me["role"] != "member")
}

async fn operator(visit: Visit, club: Option<Uuid>) -> Result<Visit> {
    only(signed_in(visit, club).await?, "operators", |visit| visit.me["role"] == "operator")
}

fn only(visit: Visit, whom: &str, is_one: impl Fn(&Visit) -> bool) -> Result<Visit> {
    ensure(is_one(&visit), || Refusal::forbidden("forbidden", format!("this page is for {whom}")))?;
    Ok(visit)
}
