//! Who sees which events live: a list is its club's managers' business, and a document its sender's.

use deuce_kernel::Envelope;
use deuce_runtime::observe::{Audience, Circle};

use crate::domain::task::ImportEvent;

pub fn import(_: &Envelope, event: ImportEvent) -> Audience {
    let import = event.data();
    let sender = Circle::Member(import.started_by.0);
    Audience::default()
        .show([import.club_id.map_or(sender, |club| Circle::Managers(club.0))], import)
}
