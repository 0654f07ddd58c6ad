//! argon2id, kept off the async threads and away from most of the cores.

use std::{sync::LazyLock, thread::available_parallelism, time::Duration};

use argon2::{Argon2, PasswordHasher, PasswordVerifier, password_hash::phc::PasswordHash};
use deuce_kernel::Refusal;
use deuce_runtime::{Error, Result};
use tokio::sync::Semaphore;

use crate::domain::Password;

const QUEUE_PATIENCE: Duration = Duration::from_secs(8);

/// Each hash takes 19 MiB and a core, and a burst of sign-ins must leave room for play.
static PLACES: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 4)))
});

pub async fn hash(password: impl AsRef<[u8]> + Send + 'static) -> Result<String> {
    let hashed = in_turn(move || {
        Argon2::default().hash_password(password.as_ref()).map(|hash| hash.to_string())
    });
    hashed.await?.map_err(Error::internal)
}

pub async fn hash_if_given(password: Option<Password>) -> Result<Option<String>> {
    match password {
        Some(password) => hash(password).await.map(Some),
        None => Ok(None),
    }
}

/// Without a hash it takes just as long, so that the time does not tell who has an account.
pub async fn verify(password: &str, known_hash: Option<&str>) -> Result<bool> {
    let password = password.to_owned();
    let Some(known_hash) = known_hash else { return hash(password).await.map(|_| false) };
    let known_hash = PasswordHash::new(known_hash).map_err(Error::internal)?;
    in_turn(move || Argon2::default().verify_password(password.as_bytes(), &known_hash).is_ok())
        .await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let busy =
        |_| Refusal::too_many("too_many_sign_ins", "too many passwords are waiting to be checked");
    let place = tokio::time::timeout(QUEUE_PATIENCE, PLACES.acquire()).await.map_err(busy)?;
    let working = tokio::task::spawn_blocking(move || (work(), place).0);
    working.await.map_err(Error::internal)
}
