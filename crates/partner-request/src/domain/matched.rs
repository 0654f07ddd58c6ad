//! A request's part in a match that the [pool](super::pool) has found.

use deuce_contracts::{
    Reason,
    partner_request::{
        Booked, PartnerRequest, RequestEvent, RequestMatch, RequestState, RequestVersion,
    },
};
use deuce_kernel::{Refusal, ensure};

use super::{Step, booking, cancelled};

pub const DISSOLVED: &str = "match_dissolved";

pub fn dissolved() -> Reason {
    Reason::new(DISSOLVED, "a request of the match was changed, taken or cancelled meanwhile")
}

/// Locks the request, if it is still the version that was matched. Each version is therefore in
/// one match at most, and nothing ever waits for a lock.
pub fn hold(
    request: PartnerRequest,
    this: RequestVersion,
    matched: &RequestMatch,
) -> Result<RequestEvent, Refusal> {
    ensure(matched.requests.contains(&this), || Refusal::conflict(DISSOLVED, dissolved().detail))?;
    let state = RequestState::AcceptPending;
    let request = PartnerRequest { state, matched: Some(matched.clone()), ..request };
    Ok(if matched.requests.first() == Some(&this) {
        let order = Some(matched.order.clone());
        RequestEvent::RequestAcceptPending(PartnerRequest { order, ..request })
    } else {
        RequestEvent::RequestMatched(request)
    })
}

/// Another request has dropped out of the match, and has seen to the booking's withdrawal.
pub fn release(
    request: PartnerRequest,
    this: RequestVersion,
    matched: &RequestMatch,
    booked: Option<Booked>,
    reason: Reason,
) -> Step {
    if matched.requests.contains(&this) {
        // Not locked yet. A new version rules that out, and goes back into the pool.
        return Some(RequestEvent::RequestOpened(request));
    }
    if request.booking_id() != Some(matched.order.booking_id) {
        return None;
    }
    match (request.state, request.booked.clone().or(booked)) {
        (RequestState::Cancelled, _) => None,
        (_, None) => Some(booking::failed(request, reason)),
        (_, booked) => Some(cancelled(PartnerRequest { booked, ..request }, reason)),
    }
}
