use deuce_contracts::{
    BookingId, Slot,
    court::{BookingState, ScheduleEvent},
};
use deuce_kernel::Envelope;
use deuce_runtime::Row;
use jiff::SignedDuration;

use crate::domain::waiting_list::WaitingListEvent;

/// How long a booking holds its court while the wallet service has not answered.
const FEE_PATIENCE: SignedDuration = SignedDuration::from_secs(30);

pub fn booking_rows(_: &Envelope, event: ScheduleEvent) -> Vec<Row> {
    if matches!(event, ScheduleEvent::SessionWithdrawn(_)) {
        return vec![];
    }
    let booking = event.data();
    let (id, slot) = (booking.booking_id, booking.slot);
    let is_pending = booking.state == BookingState::Pending;
    let row = Row::new("bookings", id)
        .set("club_id", booking.club_id)
        .set("state", booking.state)
        .set("date", slot.date)
        .set("start_time", slot.start_time)
        .set("end_time", slot.end_time)
        .set("sort_key", sort_key(&slot, id))
        .set("due_at", is_pending.then(|| (booking.ordered_at + FEE_PATIENCE).as_millisecond()))
        .document(booking);
    let players = booking.players.iter().map(|member| {
        Row::new("booking_players", format_args!("{id}/{member}"))
            .set("member_id", member)
            .set("booking_id", id)
            .set("sort_key", sort_key(&slot, id))
    });
    players.chain([row]).collect()
}

pub fn waiting_row(_: &Envelope, event: WaitingListEvent) -> Vec<Row> {
    let entry = event.data();
    vec![
        Row::new("waiting_entries", entry.entry_id)
            .set("club_id", entry.club_id)
            .set("owner", entry.players[0])
            .set("state", entry.state)
            .set("date", entry.within.date)
            .set("end_time", entry.within.end_time)
            .set("sort_key", sort_key(&entry.within, entry.entry_id))
            .document(entry),
    ]
}

/// Starts with the date, so that a range of dates is a range of keys.
fn sort_key(slot: &Slot, id: BookingId) -> String {
    format!("{} {} {id}", slot.date, slot.start_time)
}
