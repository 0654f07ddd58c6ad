use deuce_contracts::member::MemberEvent;
use deuce_runtime::{Reaction, Result};

use crate::{domain::task::ImportEvent, history, queries, runner, uploads};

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

pub async fn forget_an_erased_member(reaction: Reaction, event: MemberEvent) -> Result<()> {
    let MemberEvent::MemberErased(member) = event else { return Ok(()) };
    let since = reaction.now() - history::LIFETIME;
    for import in queries::around(&reaction, member.club_id, since).await? {
        if import.accepted_at <= reaction.envelope.time {
            history::forget(&reaction, import.import_id, &member).await?;
        }
    }
    reaction.scrub_soon().await
}
