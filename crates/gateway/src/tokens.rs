use axum::http::{HeaderMap, header::AUTHORIZATION};
use deuce_contracts::MemberId;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{Error, Result, http::Principal};
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, Header, Validation, get_current_timestamp, jwk::JwkSet};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::keys::{KeyRing, SigningKeys};

pub const LIFETIME_SECONDS: u64 = 15 * 60;
const ISSUER_AND_AUDIENCE: &str = "deuce";
const REMEMBERED_TOKENS: usize = 20_000;

/// No role and no club: each service looks those up, so that a change takes effect at once.
#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: Uuid,
    iat: u64,
    exp: u64,
}

pub struct Tokens {
    keys: SigningKeys,
    /// Checking a signature costs more than the rest of the gateway's work on a call.
    /// Each has its expiry, and the edition of the keys that it was checked with.
    verified: quick_cache::sync::Cache<String, (Principal, u64, u64)>,
}

impl Tokens {
    pub fn new(keys: SigningKeys) -> Self {
        Self { keys, verified: quick_cache::sync::Cache::new(REMEMBERED_TOKENS) }
    }

    pub fn issue(&self, member: MemberId) -> Result<String> {
        self.issue_at(member, get_current_timestamp())
    }

    fn issue_at(&self, member: MemberId, iat: u64) -> Result<String> {
        let (ring, _) = self.keys.current();
        let (key, deuce) = (ring.signer(Timestamp::now()), ISSUER_AND_AUDIENCE.to_owned());
        let header = Header { kid: Some(key.id.clone()), ..Header::new(Algorithm::EdDSA) };
        let claims = Claims {
            iss: deuce.clone(),
            aud: deuce,
            sub: member.0,
            iat,
            exp: iat + LIFETIME_SECONDS,
        };
        jsonwebtoken::encode(&header, &claims, &key.private).map_err(Error::internal)
    }

    pub fn bearer(&self, headers: &HeaderMap) -> Result<Principal, Refusal> {
        let given =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        self.verify(token.ok_or_else(|| {
            Refusal::unauthenticated("no_token", "send an access token as Authorization: Bearer")
        })?)
    }

    pub fn verify(&self, token: &str) -> Result<Principal, Refusal> {
        let (ring, edition) = self.keys.current();
        let (principal, expiry) = match self.verified.get(token) {
            Some((principal, expiry, checked_with)) if checked_with == edition => {
                (principal, expiry)
            }
            _ => {
                let claims = Self::decode(&ring, token).ok_or_else(|| {
                    Refusal::unauthenticated("invalid_token", "the access token is not valid")
                })?;
                self.verified
                    .insert(token.to_owned(), (Principal(claims.sub), claims.exp, edition));
                (Principal(claims.sub), claims.exp)
            }
        };
        ensure(expiry > get_current_timestamp(), || {
            Refusal::unauthenticated("token_expired", "the access token has expired")
        })?;
        Ok(principal)
    }

    fn decode(ring: &KeyRing, token: &str) -> Option<Claims> {
        let key_id = jsonwebtoken::decode_header(token).ok()?.kid?;
        let key = ring.0.iter().find(|key| key.id == key_id)?;
        let mut validation = Validation::new(Algorithm::EdDSA);
        validation.set_issuer(&[ISSUER_AND_AUDIENCE]);
        validation.set_audience(&[ISSUER_AND_AUDIENCE]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        // `verify` checks it, on every use.
        validation.validate_exp = false;
        jsonwebtoken::decode(token, &key.public, &validation).ok().map(|token| token.claims)
    }

    pub fn jwks(&self) -> JwkSet {
        JwkSet { keys: self.keys.current().0.0.iter().map(|key| key.jwk.clone()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADA: MemberId = MemberId::numbered(1);

    fn with_new_keys() -> Tokens {
        let folder = tempfile::tempdir().unwrap();
        crate::create_keys(folder.path()).unwrap();
        Tokens::new(SigningKeys::read(folder.path()).unwrap())
    }

    #[test]
    fn a_token_names_its_member_until_it_expires() {
        let tokens = with_new_keys();
        assert_eq!(tokens.verify(&tokens.issue(ADA).unwrap()), Ok(Principal(ADA.0)));
        let old = tokens.issue_at(ADA, get_current_timestamp() - LIFETIME_SECONDS).unwrap();
        assert_eq!(tokens.verify(&old).unwrap_err().code, "token_expired");
    }

    #[test]
    fn a_token_of_another_deployment_is_refused() {
        let foreign = with_new_keys().issue(ADA).unwrap();
        assert_eq!(with_new_keys().verify(&foreign).unwrap_err().code, "invalid_token");
    }
}
