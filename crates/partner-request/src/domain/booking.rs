//! What becomes of a request that waits for a booking, or has one.

use deuce_contracts::{
    BookingId, MemberId, Reason,
    court::{Booking, BookingState},
    partner_request::{Booked, PartnerRequest, RequestEvent, RequestState, Withdrawal},
};

use super::{Step, cancelled, ending::TIMED_OUT, matched::DISSOLVED, seats};

/// An answer about any other booking is late: that one has been withdrawn.
pub fn answered(request: PartnerRequest, booking: &Booking) -> Step {
    if request.booking_id() != Some(booking.booking_id) {
        return None;
    }
    let unexplained = || Reason::new("booking_cancelled", "the booking was cancelled");
    let reason = booking.reason.clone().unwrap_or_else(unexplained);
    match (request.state, booking.state) {
        (_, BookingState::Confirmed) => {
            let booked = Booked { court_id: booking.court_id?, slot: booking.slot };
            confirmed(request, booking.booking_id, booked)
        }
        (RequestState::AcceptPending, BookingState::Rejected) if booking.window_playable => {
            Some(failed(request, reason))
        }
        // The other side of the match may have backed out, which is no reason to end this one.
        (RequestState::AcceptPending, BookingState::Cancelled) if request.matched.is_some() => {
            Some(failed(request, reason))
        }
        (RequestState::AcceptPending, BookingState::Rejected)
        | (RequestState::AcceptPending | RequestState::Accepted, BookingState::Cancelled) => {
            Some(cancelled(request, reason))
        }
        _ => None,
    }
}

pub fn confirmed(request: PartnerRequest, booking_id: BookingId, booked: Booked) -> Step {
    let awaited =
        request.state == RequestState::AcceptPending && request.booking_id() == Some(booking_id);
    let (state, booked) = (RequestState::Accepted, Some(booked));
    awaited.then_some(RequestEvent::RequestAccepted(PartnerRequest { state, booked, ..request }))
}

/// Puts the request on offer again, unless its owner cannot pay.
pub fn failed(mut request: PartnerRequest, reason: Reason) -> RequestEvent {
    if reason.code == "insufficient_funds" && reason.member == Some(request.owner) {
        return cancelled(request, reason);
    }
    let mut seated = request.seats.iter().map(|seat| seat.member_id);
    let at_fault = seated.clone().find(|member| reason.member == Some(*member));
    let last_to_accept = seated.next_back().filter(|_| request.matched.is_none());
    if let Some(player) = at_fault.or(last_to_accept) {
        request = seats::without(request, player);
    }
    // These two say nothing about whether the players can play together.
    if request.matched.is_some() && ![TIMED_OUT, DISSOLVED].contains(&reason.code.as_str()) {
        request.failed_matches.extend(request.booking_id());
    }
    RequestEvent::RequestRevertPending(PartnerRequest {
        state: RequestState::Open,
        order: None,
        reason: Some(reason),
        ..request
    })
}

/// Tells the court service that the request's booking, if it has one, is no longer wanted.
pub fn withdrawn(
    request: PartnerRequest,
    by_player: Option<MemberId>,
    reason: &Reason,
) -> PartnerRequest {
    let withdrawal = request.booking_id().map(|booking_id| Withdrawal {
        booking_id,
        date: request.window.date,
        by_player: by_player.filter(|_| request.state == RequestState::Accepted),
        reason: reason.clone(),
    });
    PartnerRequest { withdrawal, ..request }
}
