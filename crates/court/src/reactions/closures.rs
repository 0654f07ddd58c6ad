//! Cancels the bookings that a closure or a lock has made unplayable.
//!
//! A booking and its closure are stored in different streams, so they can race. Each therefore
//! looks for the other once it is stored itself, and the later of the two finds the earlier.

use deuce_contracts::{
    Reason,
    court::{Booking, ScheduleEvent},
    member::{Club, ClubEvent, MemberEvent},
};
use deuce_directory::{Directory, may_play};
use deuce_runtime::{Reaction, Result};
use futures::future::try_join_all;

use super::subject_club;
use crate::{
    desk,
    domain::facility::{Facility, FacilityEvent},
    queries::{Bookings, Of},
};

pub async fn recheck_booking(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let ScheduleEvent::SessionCreateSucceeded(booking) = event else { return Ok(()) };
    let directory = Directory::open(&reaction).await?;
    let club = directory.club(booking.club_id).await?;
    let facility = reaction.load::<Facility>(&club.club_id).await?.state;

    let reason = if facility.voids(&booking, &club.time_zone, reaction.now()) {
        Some(closed())
    } else if is_upcoming_and_direct(&reaction, &booking, &club) {
        desk::players(&directory, &club, &booking.players).await?.1
    } else {
        None
    };
    match reason {
        Some(reason) => desk::call_off(&reaction, &booking, reason).await,
        None => Ok(()),
    }
}

/// Goes by the facility as it is now, so an old closure that has been lifted does nothing.
pub async fn enforce_closure(reaction: Reaction, event: FacilityEvent) -> Result<()> {
    if !event.closes_courts() {
        return Ok(());
    }
    let club = Directory::open(&reaction).await?.club(subject_club(&reaction)?).await?;
    let facility = reaction.load::<Facility>(&club.club_id).await?.state;
    let mut bookings = desk::upcoming_under(&reaction, &club, &event).await?;
    bookings.retain(|booking| facility.voids(booking, &club.time_zone, reaction.now()));
    call_off_all(&reaction, &bookings, closed()).await
}

pub async fn enforce_member_lock(reaction: Reaction, event: MemberEvent) -> Result<()> {
    let (MemberEvent::MemberLocked(member) | MemberEvent::MemberErased(member)) = event else {
        return Ok(());
    };
    let Some(club_id) = member.club_id else { return Ok(()) };
    let directory = Directory::open(&reaction).await?;
    let (club, id) = (directory.club(club_id).await?, member.member_id);
    let Err(refusal) = may_play(&member, &club) else { return Ok(()) };
    let still_holds = may_play(&*directory.member(id).await?, &club).is_err();
    let reason = Reason::from(refusal).concerning(id);
    enforce_lock(&reaction, &club, Of::Player(id), still_holds, reason).await
}

pub async fn enforce_club_lock(reaction: Reaction, event: ClubEvent) -> Result<()> {
    let ClubEvent::ClubLocked(then) = event else { return Ok(()) };
    let club = Directory::open(&reaction).await?.club(then.club_id).await?;
    let reason = Reason::new("club_locked", "the club is locked");
    enforce_lock(&reaction, &club, Of::Club(club.club_id), club.locked, reason).await
}

/// A lock that has been lifted spares the bookings that were made after it.
async fn enforce_lock(
    reaction: &Reaction,
    club: &Club,
    of: Of,
    still_holds: bool,
    reason: Reason,
) -> Result<()> {
    let today = club.time_zone.today(reaction.now());
    let mut bookings = Bookings::open(reaction).await?.live(of, today, None).await?;
    bookings.retain(|booking| {
        (still_holds || booking.ordered_at <= reaction.envelope.time)
            && is_upcoming_and_direct(reaction, booking, club)
    });
    call_off_all(reaction, &bookings, reason).await
}

/// On a lock, the partner-request service withdraws the bookings that it ordered.
fn is_upcoming_and_direct(reaction: &Reaction, booking: &Booking, club: &Club) -> bool {
    booking.partner_request_id.is_none() && reaction.now() < booking.slot.starts_at(&club.time_zone)
}

async fn call_off_all(reaction: &Reaction, bookings: &[Booking], reason: Reason) -> Result<()> {
    let calls = bookings.iter().map(|booking| desk::call_off(reaction, booking, reason.clone()));
    try_join_all(calls).await.map(drop)
}

fn closed() -> Reason {
    Reason::new("court_closed", "the court is closed at that time")
}
