//! The first operator, who is made from the environment or through a one-time link.

use deuce_contracts::{
    MemberId,
    member::{MemberState, Role},
};
use deuce_kernel::{Refusal, RefusalKind, ensure};
use deuce_runtime::{Context, Error, Result, Service, digest, ports::Record, random_secret};
use jiff::SignedDuration;

use crate::{
    domain::Membership,
    enrolment::{NewMember, enrol},
    profiles::Person,
};

/// The id is fixed, so the version check lets only one first operator be made, on any replica.
pub const FIRST_OPERATOR: MemberId = MemberId::numbered(0x00000000_0000_8000_8000_000000000001);
const TOKEN_PREFIX: &str = "setup/";
const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub async fn has_operator(service: &Service) -> Result<bool> {
    Ok(service.load::<Membership>(&FIRST_OPERATOR).await?.state.exists())
}

/// Does nothing if another replica was first.
pub async fn create_first_operator(service: &Service, email: &str, password: &str) -> Result<()> {
    let invalid = |what: &'static str| {
        move |why| Refusal::invalid("invalid_value", format!("the operator's {what}: {why}"))
    };
    let email = email.parse().map_err(invalid("e-mail address"))?;
    let password = password.to_owned().try_into().map_err(invalid("password"))?;
    let new = NewMember::signing_up("Operator".parse().map_err(invalid("name"))?, email, password);
    match appoint(&Context::new(service), new).await {
        Err(Error::Refused(Refusal { kind: RefusalKind::Conflict, .. })) => Ok(()),
        created => created.map(drop),
    }
}

pub async fn new_setup_token(service: &Service) -> Result<String> {
    let token = random_secret();
    let record = Record::json(token_key(&token), &(), Some(service.now() + TOKEN_LIFETIME))?;
    service.records().put_record(record).await.map(|()| token)
}

pub async fn redeem(context: &Context, token: &str, new: NewMember) -> Result<Person> {
    ensure(context.records().get_bytes(token_key(token)).await?.is_some(), || {
        Refusal::forbidden(
            "invalid_token",
            "the set-up link is wrong or too old; a restart prints a new one",
        )
    })?;
    appoint(context, new).await
}

async fn appoint(context: &Context, new: NewMember) -> Result<Person> {
    let operator = NewMember { role: Some(Role::Operator), ..new };
    enrol(context, FIRST_OPERATOR, None, MemberState::Active, operator).await
}

fn token_key(token: &str) -> String {
    format!("{TOKEN_PREFIX}{}", digest(&[token.as_bytes()]))
}
