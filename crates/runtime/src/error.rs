use std::{fmt::Display, sync::Arc};

use deuce_kernel::{DecodeError, Refusal};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// `Clone`, because one failure answers a whole batch of callers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// An outage: the same call may work later. A write may or may not have happened.
    #[error("{dependency} is unavailable: {cause}")]
    Unavailable { dependency: &'static str, cause: String },
    /// A bug or damaged data: trying again will not help.
    #[error("{0:#}")]
    Internal(Arc<anyhow::Error>),
}

impl Error {
    pub fn unavailable(dependency: &'static str, cause: impl Display) -> Self {
        Self::Unavailable { dependency, cause: cause.to_string() }
    }

    pub fn internal(cause: impl Display) -> Self {
        anyhow::anyhow!("{cause}").into()
    }

    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable { .. })
    }
}

/// For a command whose refusal is an answer that the saga goes on with, and not a failure.
pub fn as_answer<T>(result: Result<T>) -> Result<Result<T, Refusal>> {
    match result {
        Err(Error::Refused(refusal)) => Ok(Err(refusal)),
        other => other.map(Ok),
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Internal(Arc::new(error))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self::internal(error)
    }
}
