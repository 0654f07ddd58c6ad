mod access;
mod club;
mod membership;
mod profile;
mod questionnaire;
#[cfg(test)]
mod tests;

pub use access::{Access, canonical_code, printable_code};
pub use club::{ClubChanges, ClubCommand, ClubState};
pub use membership::{MemberChanges, MemberCommand, Membership};
pub use profile::{Email, Password, Profile, UserName};
pub use questionnaire::{Questionnaire, QuestionnaireEvent};
