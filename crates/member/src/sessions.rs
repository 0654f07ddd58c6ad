//! Signing in, and the refresh tokens that keep a member signed in.
//!
//! A token is `member.session.secret`, and only a digest of the secret is stored. Each works once.
//! One that comes again may have been stolen, so it ends the session. Only a session that was
//! opened without rotation keeps one token, whose secret says so.

use std::time::Duration;

use deuce_contracts::{
    MemberId,
    member::MemberState,
    session::{Credentials, Session},
};
use deuce_directory::Caller;
use deuce_kernel::Refusal;
use deuce_runtime::{Result, Service, digest, ports::Record, random_secret};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    claims::Claim,
    passwords,
    profiles::{self, Person},
    queries,
};

const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
const REUSABLE: &str = "reusable.";
/// Longer than checking a whole family's passwords, so that the time does not tell its size.
const REFUSAL_TIME: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct Stored {
    secret: String,
    /// A session lasts only as long as the password that opened it.
    password: String,
}

fn password_digest(person: &Person) -> String {
    digest(&[person.profile.password_hash.as_deref().unwrap_or_default().as_bytes()])
}

pub async fn sign_in(service: &Service, credentials: &Credentials) -> Result<Session> {
    let refusal_time = tokio::time::sleep(REFUSAL_TIME);
    let mut matches = who_has(service, credentials).await?;
    if matches.iter().any(|person| person.member.state == MemberState::Active) {
        matches.retain(|person| person.member.state == MemberState::Active);
    }
    let person = match &matches[..] {
        [] => {
            refusal_time.await;
            Err(Refusal::unauthenticated("wrong_credentials", "the login or the password is wrong"))
        }
        [person] => Ok(person),
        family => {
            let names: Vec<_> =
                family.iter().filter_map(|person| person.profile.user_name.as_deref()).collect();
            let detail = format!(
                "several members have this address and password; sign in as {}",
                names.join(" or ")
            );
            Err(Refusal::conflict("ambiguous_login", detail))
        }
    }?;
    Caller::identify(service, person.member.member_id).await?;
    let kind = if credentials.rotate == Some(false) { REUSABLE } else { "" };
    issue(service, person, Uuid::new_v4(), kind).await
}

/// A family may share an address, so there can be several.
pub async fn who_signs_in_as(service: &Service, login: &str) -> Result<Vec<MemberId>> {
    Ok(match (login.parse(), login.parse()) {
        (Ok(email), _) => queries::signing_in_as(service, &email).await?,
        (_, Ok(user_name)) => {
            Claim::of_user_name(&user_name).holder(service).await?.into_iter().collect()
        }
        _ => vec![],
    })
}

/// The members whose login and password these are.
async fn who_has(
    service: &Service,
    Credentials { login, password, .. }: &Credentials,
) -> Result<Vec<Person>> {
    let candidates = who_signs_in_as(service, login).await?;
    if candidates.is_empty() {
        passwords::verify(password, None).await?;
    }
    let mut matches = vec![];
    for id in candidates {
        let person = profiles::find(service, id).await?;
        let hash = person.as_ref().and_then(|person| person.profile.password_hash.as_deref());
        if passwords::verify(password, hash).await? {
            matches.extend(person);
        }
    }
    Ok(matches)
}

pub async fn refresh(service: &Service, token: &str) -> Result<Session> {
    let invalid = || {
        Refusal::unauthenticated(
            "invalid_token",
            "the refresh token is no longer valid; sign in again",
        )
    };
    let (member, session, secret) = parse(token).ok_or_else(invalid)?;
    let Stored { secret: expected, password } =
        service.records().get(key(member, session)).await?.ok_or_else(invalid)?;
    Caller::identify(service, member).await?;
    let person = profiles::find(service, member).await?;
    let person = person.filter(|person| password_digest(person) == password).ok_or_else(invalid)?;
    let is_right = expected == digest(&[secret.as_bytes()]);
    if is_right && secret.starts_with(REUSABLE) {
        return Ok(Session { member_id: member, refresh_token: token.to_owned() });
    }

    // The claim settles a race between two uses of the same token.
    let used = format!("{}/{expected}", key(member, session));
    if is_right && service.records().claim(mark(service, used.clone())?).await? {
        let renewed = issue(service, &person, session, "").await;
        if renewed.is_err() {
            // The caller will try again, and must not be taken for a thief.
            service.records().delete(used).await.ok();
        }
        let renewed = renewed?;
        // An end that came meanwhile may have deleted the session before it was stored again.
        if service.records().get_bytes(ended_key(member, session)).await?.is_none() {
            return Ok(renewed);
        }
    }
    end(service, member, session).await?;
    Err(invalid().into())
}

pub async fn sign_out(service: &Service, token: &str) -> Result<()> {
    if let Some((member, session, _)) = parse(token)
        && service.records().get_bytes(key(member, session)).await?.is_some()
    {
        end(service, member, session).await?;
    }
    Ok(())
}

async fn end(service: &Service, member: MemberId, session: Uuid) -> Result<()> {
    service.records().put_record(mark(service, ended_key(member, session))?).await?;
    service.records().delete(key(member, session)).await
}

/// A record that outlasts any race.
fn mark(service: &Service, key: String) -> Result<Record> {
    Record::json(key, &Uuid::new_v4(), Some(service.now() + SignedDuration::from_hours(1)))
}

pub async fn end_all(service: &Service, member: MemberId) -> Result<()> {
    service.records().delete_all(&format!("session/{member}/")).await
}

async fn issue(service: &Service, person: &Person, session: Uuid, kind: &str) -> Result<Session> {
    let (member_id, secret) = (person.member.member_id, format!("{kind}{}", random_secret()));
    let stored = Stored { secret: digest(&[secret.as_bytes()]), password: password_digest(person) };
    let record = Record::json(key(member_id, session), &stored, Some(service.now() + LIFETIME))?;
    service.records().put_record(record).await?;
    Ok(Session { member_id, refresh_token: format!("{member_id}.{session}.{secret}") })
}

fn parse(token: &str) -> Option<(MemberId, Uuid, &str)> {
    let (member, rest) = token.split_once('.')?;
    let (session, secret) = rest.split_once('.')?;
    Some((MemberId(member.parse().ok()?), session.parse().ok()?, secret))
}

fn key(member: MemberId, session: Uuid) -> String {
    format!("session/{member}/{session}")
}

fn ended_key(member: MemberId, session: Uuid) -> String {
    format!("{}/ended", key(member, session))
}
