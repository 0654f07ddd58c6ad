//! The steps of making a booking that routes and reactions share: gather what the schedule needs
//! to decide, and keep the cap, which spans days.

use deuce_contracts::{BookingId, ClubId, MemberId, Reason, court::Booking, member::Club};
use deuce_directory::{Directory, may_play};
use deuce_kernel::Refusal;
use deuce_runtime::{Context, Error, Outcome, Result, Service, as_answer};
use futures::{future::try_join_all, try_join};
use jiff::Timestamp;

use crate::domain::{
    ClubDay,
    agenda::{self, Agenda, AgendaStage},
    availability::{Player, Terms},
    facility::{Facility, FacilityEvent},
    rules::Rulebook,
    schedule::{self, Canceller, Order, Schedule},
};
use crate::queries::{Bookings, Of};

pub async fn terms(service: &Service, club: &Club) -> Result<Terms> {
    let id = &club.club_id;
    let (rules, facility) = try_join!(service.load::<Rulebook>(id), service.load::<Facility>(id))?;
    Ok(Terms { zone: club.time_zone.clone(), rules: rules.state.0, facility: facility.state })
}

/// The players with their plans, and why the first of them who may not play here may not.
pub async fn players(
    directory: &Directory,
    club: &Club,
    ids: &[MemberId],
) -> Result<(Vec<Player>, Option<Reason>)> {
    let members = try_join_all(ids.iter().map(|id| directory.find_member(*id))).await?;
    let (mut players, mut objection) = (vec![], None);
    for (&member_id, member) in ids.iter().zip(members) {
        let unknown = || Err(Refusal::not_found("unknown_member", "there is no such member"));
        let refusal = member.as_ref().map_or_else(unknown, |member| may_play(member, club)).err();
        objection = objection.or(refusal.map(|it| Reason::from(it).concerning(member_id)));
        players.push(Player { member_id, plan: member.and_then(|member| member.plan.clone()) });
    }
    Ok((players, objection))
}

pub async fn book(context: &Context, mut order: Order) -> Result<Outcome<Schedule>> {
    let (id, day) = (order.booking_id, ClubDay(order.club_id, order.wish.within.date));
    let cap = order.terms.rules.max_active_bookings;
    let Some(cap) = cap.filter(|_| !order.wish.overrides && order.objection.is_none()) else {
        return context.execute(&day, schedule::Command::Book(order)).await;
    };

    let members: Vec<_> = order.wish.member_ids().collect();
    let claims = members.iter().map(|member| claim(context, *member, id, day, cap));
    order.objection = try_join_all(claims).await?.into_iter().flatten().next();
    let outcome = context.execute::<Schedule>(&day, schedule::Command::Book(order)).await;

    let got_no_court = match &outcome {
        Ok(outcome) => outcome.state.live(id).is_none(),
        Err(error) => matches!(error, Error::Refused(_)),
    };
    if got_no_court {
        tell_agendas(&context.part("unclaim"), &members, agenda::Command::Unclaim(id)).await?;
    }
    outcome
}

pub async fn tell_agendas(
    context: &Context,
    members: &[MemberId],
    command: agenda::Command,
) -> Result<()> {
    let telling = members.iter().map(|member| context.execute::<Agenda>(member, command));
    try_join_all(telling).await.map(drop)
}

/// Cancels with a refund, unless the booking has ended meanwhile.
pub async fn call_off(context: &Context, booking: &Booking, reason: Reason) -> Result<()> {
    let cancel = schedule::Command::Cancel(booking.booking_id, Canceller::Other(reason));
    let context = context.part(booking.booking_id);
    as_answer(context.execute::<Schedule>(&day_of(booking), cancel).await).map(drop)
}

/// The live bookings that have not ended, and that a change of the facility covers.
pub async fn upcoming_under(
    service: &Service,
    club: &Club,
    change: &FacilityEvent,
) -> Result<Vec<Booking>> {
    let (zone, now, block) = (&club.time_zone, service.now(), change.block());
    let from = block.map_or(zone.today(now), |block| block.from.max(zone.today(now)));
    let to = block.and_then(|block| block.last_day());
    let of = match change {
        FacilityEvent::CourtRemoved(court) => Of::Court(club.club_id, court.court_id),
        _ => Of::Club(club.club_id),
    };
    let mut bookings = Bookings::open(service).await?.live(of, from, to).await?;
    bookings.retain(|booking| change.covers(booking) && now < booking.slot.ends_at(zone));
    Ok(bookings)
}

pub async fn player_cancelling(
    service: &Service,
    club: &Club,
    member: MemberId,
    at: Timestamp,
) -> Result<Canceller> {
    let deadline_hours =
        service.load::<Rulebook>(&club.club_id).await?.state.0.cancel_deadline_hours;
    Ok(Canceller::Player { member, at, deadline_hours, zone: club.time_zone.clone() })
}

pub fn day_of(booking: &Booking) -> ClubDay {
    ClubDay(booking.club_id, booking.slot.date)
}

/// Takes a place under the cap, or says why not.
async fn claim(
    context: &Context,
    member: MemberId,
    booking_id: BookingId,
    ClubDay(club, date): ClubDay,
    cap: u16,
) -> Result<Option<Reason>> {
    let attempt = async |label: &str| {
        let claim = agenda::Command::Claim { booking_id, date, cap };
        as_answer(context.part(label).execute::<Agenda>(&member, claim).await).map(Result::err)
    };
    if attempt("claim").await?.is_none() {
        return Ok(None);
    }
    release_ended(context, member, club).await?;
    Ok(attempt("claim again").await?.map(|refusal| Reason::from(refusal).concerning(member)))
}

/// An agenda hears of a cancellation a moment late, so it asks the schedules before it refuses.
async fn release_ended(context: &Context, member: MemberId, club: ClubId) -> Result<()> {
    let agenda = context.load::<Agenda>(&member).await?.state;
    let checks = agenda.active(context.now()).map(|entry| async move {
        let (booking_id, date, until) = (entry.booking_id, entry.date, entry.until);
        let schedule = context.load::<Schedule>(&ClubDay(club, date)).await?.state;
        let was_made = entry.stage == AgendaStage::Counted || schedule.find(booking_id).is_some();
        if !was_made || schedule.live(booking_id).is_some() {
            return Ok(());
        }
        let release = agenda::Command::Release { booking_id, date, until };
        tell_agendas(&context.part(booking_id), &[member], release).await
    });
    try_join_all(checks.collect::<Vec<_>>()).await.map(drop)
}
