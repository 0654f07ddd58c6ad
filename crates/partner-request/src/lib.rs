//! Requests for a partner: posting, accepting and automatic matching.

mod deadlines;
mod domain;
mod http;
mod live;
mod projection;
mod queries;
mod reactions;

use deuce_contracts::partner_request::RequestEvent;
use deuce_runtime::Blueprint;

use crate::{
    domain::pool::PoolEvent,
    reactions::{locks, matching},
};

pub fn blueprint() -> Blueprint {
    Blueprint::new("partner-request")
        .with(deuce_directory::copy)
        .publishes::<RequestEvent>()
        .publishes::<PoolEvent>()
        .shows(live::request)
        .ends_saga(
            "partner-request",
            &["RequestOpened", "RequestAccepted", "RequestRevertPending", "RequestCancelled"],
        )
        .migration("0001_requests", include_str!("../migrations/0001_requests.sql"))
        .project(projection::request_rows)
        .project(projection::rules_row)
        .project(projection::game_rows)
        .react("window-checked", reactions::window_checked)
        .react("booking-answered", reactions::booking_answered)
        .react("player-booked", reactions::player_booked)
        .react_to_changes("member-barred", locks::member_barred)
        .react_to_changes("club-barred", locks::club_barred)
        .react("request-changed", reactions::request_changed)
        .react_to_changes("player-changed", matching::player_changed)
        .react("match-found", matching::match_found)
        .deadlines("end overdue requests", queries::overdue, deadlines::time_out)
        .routes(http::routes())
}
