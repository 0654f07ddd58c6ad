use std::{sync::Arc, time::Duration};

use deuce_runtime::{Error, Result};
use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, Pipeline, RedisResult, ScriptInvocation,
    aio::MultiplexedConnection,
};

use super::NAME;

/// Longer than any `BLOCK`.
const PATIENCE: Duration = Duration::from_secs(3);

/// A connection that is made when needed, and made anew after any error: also after a time-out
/// or `READONLY`, which may both mean that another server is now the primary.
#[derive(Clone)]
pub struct Link {
    client: Client,
    connection: Arc<Mutex<Option<MultiplexedConnection>>>,
}

impl Link {
    pub fn new(client: Client) -> Self {
        Self { client, connection: Arc::default() }
    }

    /// A connection of its own, as a blocking read needs.
    pub fn separate(&self) -> Self {
        Self::new(self.client.clone())
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.checked(command.query_async(&mut self.connection().await?).await)
    }

    /// `None` if the stream or the group does not exist.
    pub async fn query_if_present<T: FromRedisValue>(&self, command: &Cmd) -> Result<Option<T>> {
        match command.query_async(&mut self.connection().await?).await {
            Err(error)
                if error.code() == Some("NOGROUP") || error.detail() == Some("no such key") =>
            {
                Ok(None)
            }
            answer => self.checked(answer).map(Some),
        }
    }

    pub async fn pipeline<T: FromRedisValue>(&self, pipeline: &Pipeline) -> Result<T> {
        self.checked(pipeline.query_async(&mut self.connection().await?).await)
    }

    pub async fn script<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        self.checked(script.invoke_async(&mut self.connection().await?).await)
    }

    async fn connection(&self) -> Result<MultiplexedConnection> {
        if let Some(connection) = &*self.connection.lock() {
            return Ok(connection.clone());
        }
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(PATIENCE))
            .set_response_timeout(Some(PATIENCE));
        let connection =
            self.checked(self.client.get_multiplexed_async_connection_with_config(&config).await)?;
        Ok(self.connection.lock().get_or_insert(connection).clone())
    }

    fn checked<T>(&self, answer: RedisResult<T>) -> Result<T> {
        answer.map_err(|error| {
            *self.connection.lock() = None;
            Error::unavailable(NAME, error)
        })
    }
}

pub fn is_out_of_memory(error: &Error) -> bool {
    matches!(error, Error::Unavailable { dependency: NAME, cause } if cause.contains("maxmemory"))
}
