//! What a club tells its members: news and documents, notifications, mail and calendar feeds.

mod content;
mod domain;
mod http;
mod projection;
mod queries;
mod reactions;

use deuce_runtime::{Blueprint, http::BODY_LIMIT};

pub fn blueprint() -> Blueprint {
    Blueprint::new("bulletin")
        .publishes::<domain::content::ContentEvent>()
        .with(deuce_directory::copy)
        .migration("0001_bulletin", include_str!("../migrations/0001_bulletin.sql"))
        .project_with_records(projection::content_row)
        .react("discard", reactions::discard_obsolete_records)
        .routes(http::routes())
        .body_limit(domain::file::LARGEST_FILE + BODY_LIMIT)
}
