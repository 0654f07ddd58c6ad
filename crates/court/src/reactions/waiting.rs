//! Offers a day's free courts to its waiting list.

use deuce_contracts::court::ScheduleEvent;
use deuce_directory::Directory;
use deuce_runtime::{Reaction, Result, as_answer};
use futures::{future::try_join_all, try_join};

use super::subject_club;
use crate::{
    desk,
    domain::{
        ClubDay,
        availability::Wish,
        facility::FacilityEvent,
        schedule::{Order, Origin, Schedule, is_live},
        waiting_list::{Command, WaitingEntry, WaitingList, WaitingListEvent},
    },
    queries::WaitingEntries,
};

pub async fn offer_freed_court(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let (booking, day) = (event.data(), desk::day_of(event.data()));
    if booking.from_waiting_list {
        let served = reaction.execute::<WaitingList>(&day, Command::Serve(booking.booking_id));
        if let Err(left) = as_answer(served.await)? {
            desk::call_off(&reaction, booking, left.into()).await?;
        }
    }
    if booking.court_id.is_some() && !is_live(booking) {
        offer(&reaction, day, None).await?;
    }
    Ok(())
}

pub async fn offer_new_times(reaction: Reaction, event: FacilityEvent) -> Result<()> {
    use FacilityEvent::*;
    if !matches!(event, CourtAdded(_) | CourtChanged(_) | BlockChanged(_) | BlockRemoved(_)) {
        return Ok(());
    }
    let club = Directory::open(&reaction).await?.club(subject_club(&reaction)?).await?;
    let today = club.time_zone.today(reaction.now());
    let dates = WaitingEntries::open(&reaction).await?.dates(club.club_id, today).await?;
    let offers =
        dates.into_iter().map(|(date,)| offer(&reaction, ClubDay(club.club_id, date), None));
    try_join_all(offers).await.map(drop)
}

/// The court may have come free just before the member joined.
pub async fn offer_to_newcomer(reaction: Reaction, event: WaitingListEvent) -> Result<()> {
    let WaitingListEvent::WaitingListJoined(entry) = event else { return Ok(()) };
    offer(&reaction, ClubDay(entry.club_id, entry.within.date), Some(&entry)).await
}

/// Books, one after the other, everyone who fits. A newcomer who does not changes nothing for them.
async fn offer(reaction: &Reaction, day: ClubDay, newcomer: Option<&WaitingEntry>) -> Result<()> {
    let waiting = reaction.load::<WaitingList>(&day).await?.state;
    if waiting.entries.is_empty() {
        return Ok(());
    }
    let directory = Directory::open(reaction).await?;
    let club = directory.club(day.0).await?;
    let (terms, schedule) =
        try_join!(desk::terms(reaction, &club), reaction.load::<Schedule>(&day))?;
    let mut schedule = schedule.state;
    let fits = |entry: &WaitingEntry, schedule: &Schedule| {
        terms.find(&wish_of(entry), &schedule.live, reaction.now()).is_ok()
    };
    if newcomer.is_some_and(|entry| !fits(entry, &schedule)) {
        return Ok(());
    }

    for entry in &waiting.entries {
        if !fits(entry, &schedule) {
            continue;
        }
        let (players, objection) = desk::players(&directory, &club, &entry.players).await?;
        let order = Order {
            booking_id: entry.entry_id,
            club_id: club.club_id,
            origin: Origin::WaitingList,
            wish: Wish { players, ..wish_of(entry) },
            terms: terms.clone(),
            objection,
        };
        schedule = desk::book(&reaction.part(entry.entry_id), order).await?.state;
    }
    Ok(())
}

fn wish_of(entry: &WaitingEntry) -> Wish {
    let alone = Wish::alone(entry.players[0], entry.within, entry.duration_minutes);
    Wish { court_id: entry.court_id, guests: entry.guests, ..alone }
}
