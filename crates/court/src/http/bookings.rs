use std::sync::Arc;

use axum::extract::State;
use deuce_contracts::{
    BookingId, ClubId, CourtId, Currency, Day, MemberId, Money, Name, Reason, Slot,
    court::{Booking, BookingState, ScheduleEvent},
    member::Club,
};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service, Versioned,
    http::{Call, Json, List, Page, Path, Query, Reply},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    views::{BookingView, is_concerned},
    wishes::{BookingWish, MOST_PLAYERS, Resolved},
};
use crate::{
    desk,
    domain::{
        ClubDay,
        availability::Player,
        require,
        schedule::{Canceller, Command, Order, Origin, Schedule},
    },
    queries::{Bookings, Of},
};

/// Book a court
///
/// A clash or a broken rule is no error: the booking is `REJECTED`, with a `reason`.
#[utoipa::path(post, path = "/bookings", responses((status = CREATED, body = BookingView)))]
pub async fn book(
    call: Call,
    caller: Caller,
    Json(asked): Json<BookingWish>,
) -> Result<Reply<BookingView>> {
    // A request that was just cancelled frees its court in a reaction.
    call.settle().await;
    let Resolved { club, terms, wish, objection } = asked.resolve(&call, &caller).await?;
    let (booking_id, club_id) = (call.new_id(), club.club_id);
    let day = ClubDay(club_id, wish.within.date);
    let order = Order { booking_id, club_id, origin: Origin::Direct, wish, terms, objection: None };
    let outcome = match objection {
        None => desk::book(&call, order).await?,
        // Past the desk, so that nothing is claimed of someone who may not play.
        Some(_) => call.unless(objection).execute(&day, Command::Book(order)).await?,
    };

    let (booking, version) = match outcome.events.first() {
        Some(ScheduleEvent::SessionReserved(_)) | None => {
            let ended = |schedule: &Schedule| schedule.pending(booking_id).is_none();
            let Versioned { state, version } = call.wait_until(&day, outcome, ended).await;
            match state.find(booking_id) {
                Some(booking) => (booking.clone(), version),
                None => (Bookings::open(&call).await?.get(booking_id).await?, version),
            }
        }
        Some(decided) => (decided.data().clone(), outcome.version),
    };
    Ok(Reply::created(booking.into()).version(version))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct QuoteQuery {
    /// When joining a partner request: its owner, who pays the odd cents.
    owner: Option<MemberId>,
    /// How many members will play, if some are not yet known.
    seats: Option<usize>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BookingQuote {
    /// What the caller, or the member of `onBehalfOf`, would pay. Null if no court can be had.
    share: Option<Money>,
    currency: Currency,
    #[serde(flatten)]
    slot: Slot,
    court_id: Option<CourtId>,
    court_name: Option<Name>,
    reason: Option<String>,
    reason_detail: Option<String>,
}

/// See the court, the time and one's own share that a booking would have, and hold nothing
#[utoipa::path(post, path = "/bookings/quote", params(QuoteQuery),
    responses((status = OK, body = BookingQuote)))]
pub async fn quote(
    State(service): State<Service>,
    caller: Caller,
    Query(QuoteQuery { owner, seats }): Query<QuoteQuery>,
    Json(asked): Json<BookingWish>,
) -> Result<Reply<BookingQuote>> {
    service.settle().await;
    let Resolved { club, terms, mut wish, objection } =
        asked.with_player(owner).resolve(&service, &caller).await?;
    objection.map_or(Ok(()), Err)?;
    terms.check_times(&wish, service.now())?;
    let (payer, seats) = (wish.players[0].member_id, seats.unwrap_or(0).max(wish.players.len()));
    require(seats <= MOST_PLAYERS, format_args!("seats must be at most {MOST_PLAYERS}"))?;
    wish.players.sort_by_key(|player| Some(player.member_id) != owner);
    wish.players.resize(seats, Player { member_id: MemberId::numbered(0), plan: None });

    let schedule = service.load::<Schedule>(&ClubDay(club.club_id, wish.within.date)).await?.state;
    let found = terms.find(&wish, &schedule.live, service.now());
    let place = found.as_ref().ok();
    let share = place.map(|(court, slot)| {
        let shares = terms.facility.prices.shares(court, slot, &terms.zone, &wish);
        shares.iter().find(|share| share.member_id == payer).map_or(Money::ZERO, |it| it.amount)
    });
    Ok(Reply::ok(BookingQuote {
        share,
        currency: club.currency.clone(),
        slot: place.map_or(wish.within, |(_, slot)| *slot),
        court_id: place.map(|(court, _)| court.court_id),
        court_name: place.map(|(court, _)| court.details.name.clone()),
        reason: found.as_ref().err().map(|reason| reason.code.clone()),
        reason_detail: found.err().map(|reason| reason.detail),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct BookingFilter {
    /// Those that the caller plays in, which is also the default.
    #[serde(default)]
    mine: bool,
    /// For managers: all the bookings of this club.
    club_id: Option<ClubId>,
    from: Option<Day>,
    to: Option<Day>,
    #[param(inline)]
    state: Option<BookingState>,
}

/// List bookings, earliest first
#[utoipa::path(get, path = "/bookings", params(BookingFilter, Page),
    responses((status = OK, body = List<BookingView>)))]
pub async fn list_bookings(
    State(service): State<Service>,
    caller: Caller,
    Query(BookingFilter { mine, club_id, from, to, state }): Query<BookingFilter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<BookingView>>> {
    let of = match club_id.filter(|_| !mine) {
        Some(id) => Of::Club(caller.managed_club(id).await?.club_id),
        None => Of::Player(caller.id),
    };
    let bookings = Bookings::open(&service).await?.list(of, (from, to), state, &page).await?;
    Ok(Reply::ok(bookings.map(Into::into)))
}

/// A booking, for its players and the club's managers
#[utoipa::path(get, path = "/bookings/{id}", responses((status = OK, body = BookingView)))]
pub async fn get_booking(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<BookingId>,
) -> Result<Reply<BookingView>> {
    let (booking, _) = own_booking(&service, &caller, id).await?;
    // The ETag is the schedule's version, so the answer comes from that same state if it can.
    let schedule = service.load::<Schedule>(&desk::day_of(&booking)).await?;
    let booking = schedule.state.find(id).cloned().unwrap_or(booking);
    Ok(Reply::ok(booking.into()).version(schedule.version))
}

/// Cancel a booking
///
/// A player who cancels after the club's deadline gets no refund. A manager always refunds.
#[utoipa::path(post, path = "/bookings/{id}/cancel", responses((status = OK, body = BookingView)))]
pub async fn cancel_booking(
    call: Call,
    caller: Caller,
    Path(id): Path<BookingId>,
) -> Result<Reply<BookingView>> {
    let (booking, club) = own_booking(&call, &caller, id).await?;
    let canceller = if caller.manages(&club) {
        let reason = Reason::new("cancelled_by_manager", "a manager cancelled the booking");
        Canceller::Other(reason)
    } else {
        desk::player_cancelling(&call, &club, caller.id, call.now()).await?
    };
    let cancel = Command::Cancel(id, canceller);
    let outcome = call.execute::<Schedule>(&desk::day_of(&booking), cancel).await?;
    Ok(Reply::ok(outcome.events[0].data().clone().into()).version(outcome.version))
}

async fn own_booking(
    service: &Service,
    caller: &Caller,
    id: BookingId,
) -> Result<(Booking, Arc<Club>)> {
    let booking = Bookings::open(service).await?.get(id).await?;
    let club = caller.directory.club(booking.club_id).await?;
    ensure(is_concerned(caller, &booking, &club), || {
        Refusal::forbidden("forbidden", "only its players and the club's managers can do this")
    })?;
    Ok((booking, club))
}
