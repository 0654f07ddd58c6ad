//! Access tokens for a deployment that the benchmark started, signed with that deployment's key.
//! Signing in costs a password hash, which for 100,000 members would take half an hour.

use anyhow::Result;
use deuce_testkit::Processes;
use jsonwebtoken::{
    Algorithm, EncodingKey, Header, get_current_timestamp,
    jwk::{Jwk, ThumbprintHash},
};
use serde_json::json;

/// Longer than any run.
const LIFETIME_SECONDS: u64 = 24 * 3600;

pub struct Mint {
    header: Header,
    key: EncodingKey,
}

impl Mint {
    pub fn of(deployment: &Processes) -> Result<Self> {
        let file = std::fs::read(deployment.folder().join("keys/signing-keys.pem"))?;
        let key = EncodingKey::from_ed_der(pem::parse(file)?.contents());
        let id =
            Jwk::from_encoding_key(&key, Algorithm::EdDSA)?.thumbprint(ThumbprintHash::SHA256)?;
        Ok(Self { header: Header { kid: Some(id), ..Header::new(Algorithm::EdDSA) }, key })
    }

    pub fn token(&self, member: &str) -> Result<String> {
        let now = get_current_timestamp();
        let claims = json!({"iss": "deuce", "aud": "deuce", "sub": member, "iat": now, "exp": now + LIFETIME_SECONDS});
        Ok(jsonwebtoken::encode(&self.header, &claims, &self.key)?)
    }
}
