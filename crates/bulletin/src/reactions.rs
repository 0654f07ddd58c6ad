use deuce_runtime::{Reaction, Result};

use crate::{content, domain::content::ContentEvent};

pub async fn discard_obsolete_records(reaction: Reaction, event: ContentEvent) -> Result<()> {
    content::discard(&reaction, &event.data().obsolete).await
}
