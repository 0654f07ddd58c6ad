mod access;
mod club;
mod membership;
mod profile;
mod questionnaire;
#[cfg(test)]
mod tests;

pub use access::{Access, canonical_code, printable_code};
pub use club::{ClubChanges, ClubCommand, ClubState, club_id_of};
pub use deuce_contracts::Email;
pub use membership::{MemberChanges, MemberCommand, Membership};
pub use profile::{Password, Profile, UserName, check_birth_date};
pub use questionnaire::{Questionnaire, QuestionnaireEvent};
