//! What a club tells its members: news and documents, notifications, mail and calendar feeds.
//!
//! A notification in the app is only a projection of the court's events, so a booking costs no
//! write to this service's event store unless mail is on.

mod calendar;
mod content;
mod domain;
mod http;
mod inbox;
mod live;
mod mail;
mod projection;
mod queries;
mod reactions;
mod reminders;

use std::time::Duration;

use deuce_runtime::{Blueprint, Personal, http::BODY_LIMIT};
pub use mail::{MailSettings, send_mail};

pub const NAME: &str = "bulletin";

pub fn blueprint() -> Blueprint {
    Blueprint::new(NAME)
        .publishes::<domain::content::ContentEvent>()
        .publishes::<domain::letter::LetterEvent>()
        .publishes::<domain::reminder::ReminderEvent>()
        .shows(live::content)
        .shows(live::reminder)
        .with(deuce_directory::copy)
        .migration("0001_bulletin", include_str!("../migrations/0001_bulletin.sql"))
        .project_with_records(projection::content_row)
        .project(projection::game_rows)
        .project(projection::reminder_rows)
        .project(projection::letter_row)
        .react("discard", reactions::discard_obsolete_records)
        .react_to_changes("forget", reactions::forget_an_erased_member)
        .react("mail-game", reactions::mail_the_players)
        .react("mail-reminder", reactions::mail_the_reminder)
        .react("mail-code", reactions::mail_a_code)
        .every(Duration::from_secs(1), "remind players", reminders::remind_players)
        .scrubs(Personal::InRecords)
        .routes(http::routes())
        .body_limit(domain::file::LARGEST_FILE + BODY_LIMIT)
}
