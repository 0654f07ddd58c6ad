use deuce_contracts::member::{Member, MemberEvent};
use deuce_runtime::{Reaction, Result, Service};

use crate::{codes, profiles, sessions};

/// The request that erases a member does this too; the reaction covers a crash in between.
pub async fn forget_an_erased_member(reaction: Reaction, event: MemberEvent) -> Result<()> {
    match event {
        MemberEvent::MemberErased(member) => {
            forget(&reaction, &member).await?;
            reaction.scrub_soon().await
        }
        _ => Ok(()),
    }
}

pub async fn forget(service: &Service, member: &Member) -> Result<()> {
    sessions::end_all(service, member.member_id).await?;
    codes::revoke_all(service, member.member_id).await?;
    profiles::delete_all(service, member).await
}
