//! The ways in which a request ends early: a cancellation, a deadline, a lock, another game.

use deuce_contracts::{
    BookingId, MemberId, Reason, Slot, Zone,
    partner_request::{PartnerRequest, RequestEvent, RequestState},
};
use deuce_kernel::{Refusal, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Step, booking, cancelled, seats, window};

pub const TIMED_OUT: &str = "timed_out";
const PATIENCE: SignedDuration = SignedDuration::from_secs(60);

/// A member, or a whole club, may no longer play.
#[derive(Clone, Debug)]
pub struct Bar {
    /// Names the member, if it is one.
    pub reason: Reason,
    /// What was posted or joined later stays, because the lock had been lifted by then.
    pub up_to: Timestamp,
    pub zone: Zone,
}

/// A player's confirmed booking.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Game {
    pub player: MemberId,
    pub booking_id: BookingId,
    pub slot: Slot,
}

pub fn cancel(
    request: PartnerRequest,
    by: MemberId,
    is_manager: bool,
    zone: &Zone,
    now: Timestamp,
) -> Result<RequestEvent, Refusal> {
    let plays = match request.state {
        RequestState::Initiated | RequestState::Open => by == request.owner,
        RequestState::AcceptPending => request.party().contains(&by),
        RequestState::Accepted | RequestState::Cancelled => request.players().contains(&by),
    };
    ensure(plays || is_manager, || {
        let detail = "only its owner, a player of its booking or a manager can cancel a request";
        Refusal::forbidden("forbidden", detail)
    })?;
    ensure(request.state != RequestState::Cancelled, || {
        Refusal::conflict("already_cancelled", "the request is cancelled")
    })?;
    if is_manager {
        let reason = Reason::new("cancelled_by_manager", "a manager cancelled");
        return Ok(cancelled(booking::withdrawn(request, None, &reason), reason));
    }
    ensure(!has_begun(&request, zone, now), || {
        Refusal::conflict("already_started", "only a manager can cancel once play has begun")
    })?;
    let reason = Reason::new("cancelled_by_player", "a player cancelled").concerning(by);
    Ok(cancelled(booking::withdrawn(request, Some(by), &reason), reason))
}

fn has_begun(request: &PartnerRequest, zone: &Zone, now: Timestamp) -> bool {
    request.booked.as_ref().is_some_and(|booked| booked.slot.starts_at(zone) <= now)
}

/// When the request is to [`time_out`], given when it last changed.
pub fn due_at(request: &PartnerRequest, changed_at: Timestamp) -> Option<Timestamp> {
    match request.state {
        RequestState::Initiated | RequestState::AcceptPending => Some(changed_at + PATIENCE),
        RequestState::Open => Some(request.expires_at),
        RequestState::Accepted | RequestState::Cancelled => None,
    }
}

pub fn time_out(request: PartnerRequest) -> Step {
    let (attempt, silence) = (request.attempt, Reason::new(TIMED_OUT, "no answer came in time"));
    match request.state {
        RequestState::Initiated => window::checked(request, attempt, Some(silence)),
        RequestState::AcceptPending => {
            Some(booking::failed(booking::withdrawn(request, None, &silence), silence))
        }
        RequestState::Open => {
            Some(cancelled(request, Reason::new("expired", "the window has passed")))
        }
        RequestState::Accepted | RequestState::Cancelled => None,
    }
}

pub fn bar(request: PartnerRequest, bar: &Bar, now: Timestamp) -> Step {
    let player = bar.reason.member.unwrap_or(request.owner);
    let since = if player == request.owner {
        request.posted_at
    } else {
        request.seats.iter().find(|seat| seat.member_id == player)?.taken_at
    };
    let stays = since > bar.up_to
        || request.state == RequestState::Cancelled
        || has_begun(&request, &bar.zone, now);
    (!stays).then(|| go_on_without(request, player, bar.reason.clone()))
}

pub fn clash(
    request: PartnerRequest,
    player: MemberId,
    games: &[Game],
    abandoned: &[BookingId],
) -> Step {
    let first_check = request.state == RequestState::Initiated && request.previous.is_none();
    let on_offer = request.state == RequestState::Open || first_check;
    let games = games.iter().filter(|game| !abandoned.contains(&game.booking_id));
    let clashes = on_offer && request.party().contains(&player) && !fits_around(&request, games);
    let reason = Reason::new("booked_elsewhere", "another booking leaves no time for this game");
    clashes.then(|| go_on_without(request, player, reason.concerning(player)))
}

/// Whether these games leave a gap in the window that is long enough.
pub fn fits_around<'a>(request: &PartnerRequest, games: impl Iterator<Item = &'a Game>) -> bool {
    let window = request.window;
    let taken: Vec<_> = games.filter_map(|game| game.slot.intersection(&window)).collect();
    let mut starts = [window.start_time].into_iter().chain(taken.iter().map(|slot| slot.end_time));
    starts.any(|start_time| {
        start_time.plus_minutes(request.duration_minutes).is_some_and(|end_time| {
            let game = Slot { start_time, end_time, ..window };
            window.contains(&game) && !taken.iter().any(|slot| slot.overlaps(&game))
        })
    })
}

/// A request that still has free seats can do without anyone but its owner.
fn go_on_without(request: PartnerRequest, player: MemberId, reason: Reason) -> RequestEvent {
    if request.state == RequestState::Open && player != request.owner {
        RequestEvent::RequestLeft(seats::without(request, player))
    } else {
        cancelled(booking::withdrawn(request, None, &reason), reason)
    }
}
