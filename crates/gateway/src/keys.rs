//! The two secrets of a deployment, as files in one folder.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::{rand::SystemRandom, signature::Ed25519KeyPair};
use axum::http::HeaderValue;
use deuce_runtime::random_secret;
use jsonwebtoken::{
    Algorithm, DecodingKey, EncodingKey,
    jwk::{Jwk, PublicKeyUse, ThumbprintHash},
};

const SIGNING_KEYS_FILE: &str = "signing-keys.pem";
const GATEWAY_SECRET_FILE: &str = "gateway-secret";
const SHORTEST_SECRET: usize = 32;

/// Shared by the gateway and every service in another process.
#[derive(Clone)]
pub struct GatewaySecret(pub(crate) HeaderValue);

impl GatewaySecret {
    pub fn read(folder: &Path) -> Result<Self> {
        let text = read(folder, GATEWAY_SECRET_FILE)?;
        ensure!(
            text.trim().len() >= SHORTEST_SECRET,
            "{GATEWAY_SECRET_FILE} needs {SHORTEST_SECRET} characters or more"
        );
        let mut value =
            HeaderValue::try_from(text.trim()).context("the gateway secret must be one line")?;
        value.set_sensitive(true);
        Ok(Self(value))
    }
}

/// Ed25519 keys, which only the gateway needs. The first signs, and all verify.
pub struct SigningKeys(pub(crate) Vec<SigningKey>);

pub(crate) struct SigningKey {
    pub private: EncodingKey,
    pub public: DecodingKey,
    pub jwk: Jwk,
}

impl SigningKeys {
    pub fn read(folder: &Path) -> Result<Self> {
        let blocks = pem::parse_many(read(folder, SIGNING_KEYS_FILE)?)?;
        ensure!(!blocks.is_empty(), "{SIGNING_KEYS_FILE} holds no key");
        let keys = blocks
            .iter()
            .map(|block| SigningKey::from_pkcs8(block.contents()))
            .collect::<Result<_>>();
        keys.map(Self)
            .with_context(|| format!("{SIGNING_KEYS_FILE} holds a key that is not Ed25519"))
    }
}

impl SigningKey {
    fn from_pkcs8(der: &[u8]) -> Result<Self> {
        let private = EncodingKey::from_ed_der(der);
        let mut jwk = Jwk::from_encoding_key(&private, Algorithm::EdDSA)?;
        jwk.common.key_id = Some(jwk.thumbprint(ThumbprintHash::SHA256)?);
        jwk.common.public_key_use = Some(PublicKeyUse::Signature);
        Ok(Self { private, public: DecodingKey::from_jwk(&jwk)?, jwk })
    }
}

/// Makes whichever of the two files is missing, readable by its owner alone.
pub fn create_keys(folder: &Path) -> Result<()> {
    let key = Ed25519KeyPair::generate_pkcs8v1(&SystemRandom::new())?;
    let key = pem::encode(&pem::Pem::new("PRIVATE KEY", key.as_ref()));
    let create = |name, contents: String| -> std::io::Result<()> {
        if !folder.join(name).exists() {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(contents.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist_noclobber(folder.join(name))?;
        }
        Ok(())
    };
    create(SIGNING_KEYS_FILE, key)
        .and_then(|()| create(GATEWAY_SECRET_FILE, random_secret()))
        .with_context(|| format!("cannot create keys in {}", folder.display()))
}

fn read(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}; `deuce keys create` makes it", path.display()))
}
