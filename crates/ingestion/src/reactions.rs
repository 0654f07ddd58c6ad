use deuce_runtime::{Reaction, Result};

use crate::{domain::task::ImportEvent, runner, uploads};

/// Starts a task without waiting for the next sweep, and deletes the upload of one that has ended.
pub async fn move_on(reaction: Reaction, event: ImportEvent) -> Result<()> {
    if event.data().has_ended() {
        uploads::delete(&reaction, event.data().import_id).await?;
    }
    if matches!(event, ImportEvent::ImportAccepted(_)) {
        runner::look_for_work(&reaction);
    }
    Ok(())
}
