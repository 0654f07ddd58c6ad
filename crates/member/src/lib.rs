//! Clubs in a hierarchy, their members, and who may sign in.
//!
//! Events hold ids, roles and states. Whatever identifies a person is in a [`profiles`] record,
//! which erasing the member deletes.

mod claims;
mod codes;
mod domain;
mod enrolment;
mod export;
mod http;
mod live;
mod passwords;
mod profiles;
mod projection;
mod queries;
mod reactions;
mod sessions;
mod setup;
mod views;

use deuce_contracts::member::{ClubEvent, MemberEvent};
use deuce_runtime::{Blueprint, Personal};
pub use setup::{FIRST_OPERATOR, create_first_operator, has_operator, new_setup_token};

pub fn blueprint() -> Blueprint {
    Blueprint::new("member")
        .publishes::<ClubEvent>()
        .publishes::<MemberEvent>()
        .publishes::<domain::QuestionnaireEvent>()
        .publishes::<deuce_contracts::mail::AccessEvent>()
        .shows(live::club)
        .shows(live::member)
        .with(deuce_directory::copy)
        .migration("0001_member", include_str!("../migrations/0001_member.sql"))
        .project(projection::club_row)
        .project_with_records(projection::member_row)
        .react_to_changes("forget", reactions::forget_an_erased_member)
        .scrubs(Personal::InRecordsAndTables)
        .routes(http::routes())
        .internal_routes(http::internal_routes())
        .internal_routes(live::routes())
        .internal_routes(http::access::internal_routes())
}
