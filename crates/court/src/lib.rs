//! The court service: courts, rules, prices, day schedules, bookings and waiting lists.

mod deadlines;
mod desk;
mod domain;
mod http;
mod live;
mod projection;
mod queries;
mod reactions;

use deuce_contracts::court::{RulesEvent, ScheduleEvent, WindowCheckEvent};
use deuce_runtime::Blueprint;
use domain::{agenda::AgendaEvent, facility::FacilityEvent, waiting_list::WaitingListEvent};

pub fn blueprint() -> Blueprint {
    Blueprint::new("court")
        .with(deuce_directory::copy)
        .publishes::<RulesEvent>()
        .publishes::<FacilityEvent>()
        .publishes::<WindowCheckEvent>()
        .publishes::<ScheduleEvent>()
        .publishes::<AgendaEvent>()
        .publishes::<WaitingListEvent>()
        .shows(live::booking)
        .shows(live::waiting_entry)
        .shows(live::rules)
        .shows(live::facility)
        .ends_saga("booking", &["SessionCreateSucceeded", "SessionCreateFailed"])
        .migration("0001_bookings", include_str!("../migrations/0001_bookings.sql"))
        .project(projection::booking_rows)
        .project(projection::waiting_row)
        .react("answer-request", reactions::answer_request)
        .react("follow-fee", reactions::follow_fee)
        .react("keep-agendas", reactions::keep_agendas)
        .react("recheck-booking", reactions::recheck_booking)
        .react("enforce-closure", reactions::enforce_closure)
        .react_to_changes("enforce-member-lock", reactions::enforce_member_lock)
        .react_to_changes("enforce-club-lock", reactions::enforce_club_lock)
        .react("offer-freed-court", reactions::offer_freed_court)
        .react("offer-new-times", reactions::offer_new_times)
        .react("offer-to-newcomer", reactions::offer_to_newcomer)
        .deadlines("reject overdue bookings", deadlines::overdue, deadlines::time_out)
        .routes(http::routes())
}
