//! Moves clubs in: member lists and whole organisations, loaded through the other services' API
//! with the rights of whoever asked.
//!
//! Events hold a task's state and counts. The upload and the history are personal data, so they
//! are records: the first is deleted when the task ends, and the second expires.

mod api;
mod domain;
mod history;
mod http;
mod live;
mod projection;
mod queries;
mod reactions;
mod reading;
mod runner;
mod sagas;
mod settings;
mod uploads;

use std::time::Duration;

use deuce_runtime::{Blueprint, Personal};
pub use domain::task::ImportSaga;
pub use settings::Settings;

pub const NAME: &str = "ingestion";

pub fn blueprint() -> Blueprint {
    Blueprint::new(NAME)
        .publishes::<domain::task::ImportEvent>()
        .shows(live::import)
        .with(deuce_directory::copy)
        .migration("0001_ingestion", include_str!("../migrations/0001_ingestion.sql"))
        .project(projection::import_row)
        .react("move-on", reactions::move_on)
        .react_to_changes("forget", reactions::forget_an_erased_member)
        .every(Duration::from_secs(1), "start imports", runner::start_what_is_due)
        .scrubs(Personal::InRecords)
        .routes(http::routes())
        // A form's framing comes on top of its file.
        .body_limit(uploads::LARGEST + (64 << 10))
}
