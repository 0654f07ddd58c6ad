//! Taking a seat and giving it up. Whoever takes the last one starts the booking.

use deuce_contracts::{
    BookingId, MemberId, Slot, TimeOfDay,
    member::{Level, Member},
    partner_request::{
        BookingOrder, PartnerRequest, RequestEvent, RequestSeat, RequestState, RequestWishes,
    },
};
use deuce_kernel::{Refusal, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Calendar, require_open};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = PoolPlayer)]
pub struct Player {
    pub member_id: MemberId,
    pub level: Option<Level>,
}

impl From<&Member> for Player {
    fn from(member: &Member) -> Self {
        Self { member_id: member.member_id, level: member.level }
    }
}

#[derive(Clone, Debug)]
pub struct Acceptance {
    pub player: Player,
    pub owners_favourites: Vec<MemberId>,
    /// Without them, the earliest free slot is booked.
    pub times: Option<(TimeOfDay, TimeOfDay)>,
    pub booking_id: BookingId,
    pub calendar: Calendar,
}

/// Why an owner with these wishes does not want this player, as a code and in words.
pub fn objection(
    wishes: &RequestWishes,
    favourites: &[MemberId],
    player: Player,
) -> Option<(&'static str, &'static str)> {
    let too_low = wishes.min_level.is_some_and(|min| player.level.is_none_or(|it| it < min));
    let too_high = wishes.max_level.is_some_and(|max| player.level.is_none_or(|it| it > max));
    if too_low || too_high {
        Some(("level_out_of_range", "the request is for levels from its minLevel to its maxLevel"))
    } else if wishes.favourites_only && !favourites.contains(&player.member_id) {
        Some(("favourites_only", "the request is for its owner's favourite partners only"))
    } else {
        None
    }
}

pub fn accept(
    mut request: PartnerRequest,
    acceptance: &Acceptance,
    now: Timestamp,
) -> Result<RequestEvent, Refusal> {
    let member_id = acceptance.player.member_id;
    ensure(member_id != request.owner, || {
        Refusal::forbidden("own_request", "nobody can accept their own request")
    })?;
    require_open(&request)?;
    ensure(now <= request.expires_at, || {
        Refusal::conflict("expired", "the request's window has passed")
    })?;
    ensure(!request.party().contains(&member_id), || {
        Refusal::conflict("already_joined", "you already have a seat in this request")
    })?;
    if let Some((code, detail)) =
        objection(&request.wishes, &acceptance.owners_favourites, acceptance.player)
    {
        return Err(Refusal::forbidden(code, detail));
    }

    request.seats.push(RequestSeat { member_id, taken_at: now });
    let players = request.party();
    if players.len() < request.wishes.players() {
        ensure(acceptance.times.is_none(), || {
            let detail = "only whoever takes the last seat can give startTime and endTime";
            Refusal::invalid("not_the_last_seat", detail)
        })?;
        return Ok(RequestEvent::RequestJoined(request));
    }
    let (within, duration_minutes) = match acceptance.times {
        Some((start_time, end_time)) => {
            let chosen = Slot { start_time, end_time, ..request.window };
            acceptance.calendar.check(&chosen, now)?;
            require_on_offer(&request, &chosen)?;
            (chosen, chosen.minutes())
        }
        None => (request.window, request.duration_minutes),
    };
    let booking_id = acceptance.booking_id;
    let order = Some(BookingOrder { booking_id, players, within, duration_minutes });
    let state = RequestState::AcceptPending;
    Ok(RequestEvent::RequestAcceptPending(PartnerRequest { state, order, ..request }))
}

fn require_on_offer(request: &PartnerRequest, chosen: &Slot) -> Result<(), Refusal> {
    let PartnerRequest { window, duration_minutes, .. } = request;
    ensure(window.contains(chosen), || {
        let detail = format!("startTime and endTime must lie within the window {window}");
        Refusal::invalid("outside_window", detail)
    })?;
    // The owner pays for the time too, and never agreed to a whole window of it.
    ensure(request.fixed_duration || chosen.minutes() <= duration_minutes * 2, || {
        let detail =
            format!("startTime and endTime may be at most {} minutes apart", duration_minutes * 2);
        Refusal::invalid("invalid_duration", detail)
    })?;
    ensure(!request.fixed_duration || chosen.minutes() == *duration_minutes, || {
        let detail = format!("startTime and endTime must be {duration_minutes} minutes apart");
        Refusal::invalid("invalid_duration", format!("{detail} (durationMinutes)"))
    })
}

pub fn leave(request: PartnerRequest, player: MemberId) -> Result<RequestEvent, Refusal> {
    ensure(player != request.owner, || {
        Refusal::forbidden("own_request", "an owner cannot leave, but can cancel")
    })?;
    require_open(&request)?;
    ensure(request.party().contains(&player), || {
        Refusal::conflict("not_joined", "you have no seat in this request")
    })?;
    Ok(RequestEvent::RequestLeft(without(request, player)))
}

pub fn without(mut request: PartnerRequest, player: MemberId) -> PartnerRequest {
    request.seats.retain(|seat| seat.member_id != player);
    PartnerRequest { left: Some(player), ..request }
}
