//! The two secrets of a deployment, as files in one folder.

mod ring;

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use axum::http::HeaderValue;
use deuce_runtime::random_secret;
use parking_lot::Mutex;
pub use ring::{KeyRing, Standing};
use tempfile::NamedTempFile;

const SIGNING_KEYS_FILE: &str = "signing-keys.pem";
const GATEWAY_SECRET_FILE: &str = "gateway-secret";
pub const KEY_FILES: [&str; 2] = [SIGNING_KEYS_FILE, GATEWAY_SECRET_FILE];
const SHORTEST_SECRET: usize = 32;
const REREAD_AFTER: Duration = Duration::from_secs(1);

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

/// The [`KeyRing`] as its file has it, or had it a second ago. Only the gateway needs it.
pub struct SigningKeys {
    folder: PathBuf,
    latest: Mutex<Reading>,
}

struct Reading {
    at: Instant,
    /// Empty while the file cannot be read.
    text: String,
    ring: Arc<KeyRing>,
    edition: u64,
}

impl SigningKeys {
    pub fn read(folder: &Path) -> Result<Self> {
        let text = read(folder, SIGNING_KEYS_FILE)?;
        let ring = Arc::new(KeyRing::parse(&text)?);
        let latest = Mutex::new(Reading { at: Instant::now(), text, ring, edition: 0 });
        Ok(Self { folder: folder.to_owned(), latest })
    }

    /// With a number that changes whenever the ring does.
    pub(crate) fn current(&self) -> (Arc<KeyRing>, u64) {
        let mut latest = self.latest.lock();
        if latest.at.elapsed() > REREAD_AFTER {
            latest.at = Instant::now();
            let text = read(&self.folder, SIGNING_KEYS_FILE);
            if text.as_deref().unwrap_or_default() != latest.text {
                latest.text = text.as_deref().unwrap_or_default().to_owned();
                match text.and_then(|text| KeyRing::parse(&text)) {
                    Ok(ring) => (latest.ring, latest.edition) = (ring.into(), latest.edition + 1),
                    Err(error) => tracing::error!("keeping the keys in use: {error:#}"),
                }
            }
        }
        (latest.ring.clone(), latest.edition)
    }
}

/// Makes whichever of the two files is missing.
pub fn create_keys(folder: &Path) -> Result<()> {
    create_key_file(folder, SIGNING_KEYS_FILE, &pem::encode(&ring::new_key()?))?;
    create_key_file(folder, GATEWAY_SECRET_FILE, &random_secret()).map(drop)
}

/// False if the file exists with other contents, which then stay.
pub fn create_key_file(folder: &Path, name: &str, text: &str) -> Result<bool> {
    let path = folder.join(name);
    let create = || {
        if !path.exists() {
            let mut folders = fs::DirBuilder::new();
            // A data folder may come into being here, and that will hold personal data.
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
            folders.recursive(true).create(folder)?;
            draft(folder, text)?.persist_noclobber(&path)?;
        }
        io::Result::Ok(fs::read_to_string(&path)? == text)
    };
    create().with_context(|| format!("cannot create keys in {}", folder.display()))
}

/// The name and the text of each file that exists.
pub fn read_key_files(folder: &Path) -> Result<Vec<(&'static str, String)>> {
    let file = |name| match fs::read_to_string(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        text => Some(text.map(|text| (name, text))),
    };
    let files = KEY_FILES.into_iter().filter_map(file).collect::<io::Result<_>>();
    files.with_context(|| format!("cannot read the keys in {}", folder.display()))
}

/// Readable by its owner alone.
fn draft(folder: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all().map(|()| file)
}

fn read(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}; `deuce keys create` makes it", path.display()))
}
