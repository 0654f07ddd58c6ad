//! Ends the requests that have waited too long.

use deuce_contracts::RequestId;
use deuce_runtime::{Context, Result};

use crate::domain::{Command, Request};

pub async fn time_out(context: Context, (id, version): (RequestId, u64)) -> Result<bool> {
    let outcome = context.execute::<Request>(&id, Command::TimeOut { version }).await?;
    Ok(!outcome.events.is_empty())
}
