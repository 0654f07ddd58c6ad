//! The Ed25519 keys that sign access tokens. All verify, and the latest whose time has come signs.
//!
//! So a new key is known to every gateway before any signs with it, and an old one stays known
//! until its last token has expired.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::{rand::SystemRandom, signature::Ed25519KeyPair};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{
    Algorithm, DecodingKey, EncodingKey,
    jwk::{Jwk, PublicKeyUse, ThumbprintHash},
};
use pem::Pem;

use super::{SIGNING_KEYS_FILE, draft, read};
use crate::tokens::LIFETIME_SECONDS;

const SIGNS_FROM: &str = "Signs-From";
/// For clocks that differ, and a gateway that was slow to learn of the next key.
const MARGIN_SECONDS: i64 = 5 * 60;

/// In the order in which they sign.
#[derive(Default)]
pub struct KeyRing(pub(crate) Vec<SigningKey>);

pub(crate) struct SigningKey {
    pub id: String,
    pub private: EncodingKey,
    pub public: DecodingKey,
    pub jwk: Jwk,
    signs_from: Timestamp,
    block: Pem,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Announced { signs_from: Timestamp },
    Signing,
    Verifying { until: Timestamp },
    Spent,
}

impl KeyRing {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::parse(&read(folder, SIGNING_KEYS_FILE)?)
    }

    /// Replaces the file in one step, so that a gateway never reads half of it.
    pub fn edit(folder: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let cannot = || format!("cannot change the keys in {}", folder.display());
        let lock = File::open(folder).with_context(cannot)?;
        lock.lock().with_context(cannot)?;
        let mut ring = Self::read(folder)?;
        change(&mut ring)?;
        let path = folder.join(SIGNING_KEYS_FILE);
        let (file, old) = (draft(folder, &ring.text()).with_context(cannot)?, path.metadata()?);
        // The gateway may run as another user than this command does.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&file, Some(old.uid()), Some(old.gid())).with_context(cannot)?;
        }
        file.as_file().set_permissions(old.permissions())?;
        file.persist(path).with_context(cannot)?;
        Ok(lock.sync_all().map(|()| ring)?)
    }

    pub fn add(&mut self, signs_from: Timestamp) -> Result<()> {
        let mut block = new_key()?;
        block.headers_mut().add(SIGNS_FROM, &signs_from.as_second().to_string())?;
        self.0.push(SigningKey::new(block)?);
        self.0.sort_by_key(|key| key.signs_from);
        Ok(())
    }

    pub fn retire(&mut self, now: Timestamp) -> Result<()> {
        let spent = self.standings(now).take_while(|(_, it)| *it == Standing::Spent).count();
        self.0.drain(..spent);
        Ok(())
    }

    pub fn revoke(&mut self, id: &str) -> Result<()> {
        ensure!(self.0.iter().any(|key| key.id == id), "there is no key {id}");
        ensure!(self.0.len() > 1, "{id} is the only key; rotate first");
        self.0.retain(|key| key.id != id);
        Ok(())
    }

    pub fn standings(&self, now: Timestamp) -> impl Iterator<Item = (&str, Standing)> {
        let signer = self.signer_at(now);
        let last_token = SignedDuration::from_secs(LIFETIME_SECONDS as i64 + MARGIN_SECONDS);
        self.0.iter().enumerate().map(move |(at, key)| {
            let standing = match self.0.get(at + 1).map(|next| next.signs_from + last_token) {
                _ if at > signer => Standing::Announced { signs_from: key.signs_from },
                Some(until) if at < signer && until > now => Standing::Verifying { until },
                _ if at < signer => Standing::Spent,
                _ => Standing::Signing,
            };
            (&*key.id, standing)
        })
    }

    pub(crate) fn signer(&self, now: Timestamp) -> &SigningKey {
        &self.0[self.signer_at(now)]
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let keys = pem::parse_many(text)?.into_iter().map(SigningKey::new);
        let mut keys: Vec<_> = keys
            .collect::<Result<_>>()
            .with_context(|| format!("{SIGNING_KEYS_FILE} holds a key that is not Ed25519"))?;
        ensure!(!keys.is_empty(), "{SIGNING_KEYS_FILE} holds no key");
        keys.sort_by_key(|key| key.signs_from);
        Ok(Self(keys))
    }

    /// The first signs early if the one before it was revoked.
    fn signer_at(&self, now: Timestamp) -> usize {
        self.0.iter().rposition(|key| key.signs_from <= now).unwrap_or(0)
    }

    fn text(&self) -> String {
        self.0.iter().map(|key| pem::encode(&key.block)).collect()
    }
}

impl SigningKey {
    fn new(block: Pem) -> Result<Self> {
        let private = EncodingKey::from_ed_der(block.contents());
        let mut jwk = Jwk::from_encoding_key(&private, Algorithm::EdDSA)?;
        let id = jwk.thumbprint(ThumbprintHash::SHA256)?;
        jwk.common.key_id = Some(id.clone());
        jwk.common.public_key_use = Some(PublicKeyUse::Signature);
        let seconds = block.headers().get(SIGNS_FROM).map_or(Ok(0), str::parse)?;
        let signs_from = Timestamp::from_second(seconds)?;
        Ok(Self { id, private, public: DecodingKey::from_jwk(&jwk)?, jwk, signs_from, block })
    }
}

pub(super) fn new_key() -> Result<Pem> {
    Ok(Pem::new("PRIVATE KEY", Ed25519KeyPair::generate_pkcs8v1(&SystemRandom::new())?.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(minutes: i64) -> Timestamp {
        Timestamp::from_second(minutes * 60).unwrap()
    }

    #[test]
    fn a_key_is_announced_then_signs_then_verifies_and_only_then_is_retired() {
        let mut ring = KeyRing::default();
        ring.add(minute(0)).unwrap();
        ring.add(minute(100)).unwrap();
        let mut ring = KeyRing::parse(&ring.text()).unwrap();
        let mut after_retiring_at = |minutes| {
            ring.retire(minute(minutes)).unwrap();
            Vec::from_iter(ring.standings(minute(minutes)).map(|(_, standing)| standing))
        };
        let announced = Standing::Announced { signs_from: minute(100) };
        let verifying = Standing::Verifying { until: minute(120) };
        assert_eq!(after_retiring_at(99), [Standing::Signing, announced]);
        assert_eq!(after_retiring_at(100), [verifying, Standing::Signing]);
        assert_eq!(after_retiring_at(119), [verifying, Standing::Signing]);
        assert_eq!(after_retiring_at(120), [Standing::Signing]);
        assert_eq!(after_retiring_at(9999), [Standing::Signing]);
    }
}
