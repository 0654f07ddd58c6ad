use deuce_contracts::{
    Day, TimeOfDay,
    court::{BookingState, ScheduleEvent},
};
use deuce_kernel::Envelope;
use deuce_runtime::{Result, Row, Service};
use jiff::Timestamp;

use crate::{
    content::{self, Stored},
    domain::{
        content::{ContentEvent, ContentKind},
        letter::LetterEvent,
        notice::{Notice, NoticeKind},
        reminder::ReminderEvent,
    },
};

pub async fn content_row(service: Service, event: ContentEvent) -> Result<Vec<Row>> {
    let item = event.data().item;
    let details = match event {
        ContentEvent::ContentRemoved(_) => None,
        _ => match content::details_of(&service, &item).await? {
            // The event that made this record obsolete brings the row.
            None => return Ok(vec![]),
            details => details,
        },
    };
    let order = details.as_ref().map(|details| match item.kind {
        ContentKind::News => {
            format!("{} {}", details.date, sortable(details.created_at))
        }
        _ => details.title.to_lowercase(),
    });
    let row = Row::new("content", item.content_id)
        .set("club_id", item.club_id)
        .set("kind", details.as_ref().map(|_| item.kind))
        .set("sort_key", order.map(|order| format!("{order} {}", item.content_id)))
        .set("tags", details.as_ref().map(|details| &details.tags))
        .document(&details.map(|details| Stored { item, details }));
    Ok(vec![row])
}

pub fn game_rows(envelope: &Envelope, event: ScheduleEvent) -> Vec<Row> {
    let (booking, notices) = (event.data(), Notice::all_of(&event, envelope.time));
    if notices.is_empty() {
        return vec![];
    }
    let start = wall_clock((booking.slot.date, booking.slot.start_time));
    let game = Row::new("games", booking.booking_id)
        .set("starts", (booking.state == BookingState::Confirmed).then_some(start))
        .document(booking);
    notices.iter().map(notice_row).chain([game]).collect()
}

pub fn reminder_rows(envelope: &Envelope, event: ReminderEvent) -> Vec<Row> {
    let notices = Notice::for_each_player(event.data(), NoticeKind::Reminder, envelope.time);
    notices.iter().map(notice_row).chain([Row::new("reminders", event.data().booking_id)]).collect()
}

fn notice_row(notice: &Notice) -> Row {
    Row::new("notices", notice.notification_id)
        .set("member_id", notice.member_id)
        .set("booking_id", notice.booking_id)
        .set("kind", notice.kind)
        .set("sort_key", format!("{} {}", sortable(notice.created_at), notice.notification_id))
        .document(notice)
}

pub fn letter_row(_: &Envelope, event: LetterEvent) -> Vec<Row> {
    let letter = event.data();
    let due_at = letter.due_at.map(Timestamp::as_millisecond);
    vec![
        Row::new("letters", letter.letter_id)
            .set("member_id", letter.member_id)
            .set("due_at", due_at),
    ]
}

pub fn sortable(instant: Timestamp) -> String {
    format!("{:018}", instant.as_microsecond())
}

pub fn wall_clock((day, time): (Day, TimeOfDay)) -> String {
    format!("{day} {time}")
}
