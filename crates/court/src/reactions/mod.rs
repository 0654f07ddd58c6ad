//! What the service does when it hears of an event, its own or another service's.

mod closures;
mod saga;
mod waiting;

pub use closures::{enforce_closure, enforce_club_lock, enforce_member_lock, recheck_booking};
use deuce_contracts::ClubId;
use deuce_runtime::{Error, Reaction, Result};
pub use saga::{answer_request, follow_fee, keep_agendas};
pub use waiting::{offer_freed_court, offer_new_times, offer_to_newcomer};

/// The club that a facility's event is about.
fn subject_club(reaction: &Reaction) -> Result<ClubId> {
    reaction.envelope.subject.parse().map(ClubId).map_err(Error::internal)
}
