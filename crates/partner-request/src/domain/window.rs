//! Posting a window and changing it. The court service checks both.

use deuce_contracts::{
    ClubId, Day, MemberId, Reason, RequestId, Slot, TimeOfDay, Zone,
    court::Rules,
    partner_request::{PartnerRequest, RequestEvent, RequestState, RequestTiming, RequestWishes},
};
use deuce_kernel::{Refusal, ensure};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Step, cancelled, require_open};

const USUAL_DURATION_MINUTES: u16 = 60;

/// How a club divides its days.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: Zone,
    pub rules: Rules,
}

#[derive(Clone, Debug)]
pub struct Post {
    pub id: RequestId,
    pub club_id: ClubId,
    pub owner: MemberId,
    pub window: Slot,
    pub duration_minutes: Option<u16>,
    pub wishes: RequestWishes,
    pub calendar: Calendar,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = PartnerRequestChange)]
pub struct WindowChange {
    pub date: Option<Day>,
    pub start_time: Option<TimeOfDay>,
    pub end_time: Option<TimeOfDay>,
    pub duration_minutes: Option<u16>,
}

impl Calendar {
    pub(super) fn check(&self, slot: &Slot, now: Timestamp) -> Result<(), Refusal> {
        slot.check(self.rules.slot_minutes, &self.zone, now)
    }

    fn timing(
        &self,
        window: Slot,
        duration: Option<u16>,
        now: Timestamp,
    ) -> Result<RequestTiming, Refusal> {
        self.check(&window, now)?;
        let grid = self.rules.slot_minutes;
        let minutes = duration.unwrap_or_else(|| self.usual_duration().min(window.minutes()));
        ensure((1..=window.minutes()).contains(&minutes), || {
            let detail = format!("durationMinutes must fit the window of {}", window.minutes());
            Refusal::invalid("invalid_duration", format!("{detail} minutes"))
        })?;
        ensure(minutes.is_multiple_of(grid), || {
            let detail = format!("durationMinutes must be a multiple of {grid} (slotMinutes)");
            Refusal::invalid("off_grid", detail)
        })?;
        let last_start = window.start_time.plus_minutes(window.minutes() - minutes);
        Ok(RequestTiming {
            window,
            duration_minutes: minutes,
            fixed_duration: duration.is_some(),
            expires_at: self.zone.instant(window.date, last_start.unwrap_or(window.start_time)),
        })
    }

    /// An hour, or the nearest that the club's rules allow.
    fn usual_duration(&self) -> u16 {
        let Rules { slot_minutes, min_duration_minutes, max_duration_minutes, .. } = self.rules;
        let shortest = USUAL_DURATION_MINUTES.max(min_duration_minutes.unwrap_or(0));
        let longest = max_duration_minutes.unwrap_or(u16::MAX);
        let slots = shortest.div_ceil(slot_minutes).min(longest / slot_minutes);
        slots.max(1) * slot_minutes
    }
}

pub fn post(post: &Post, now: Timestamp) -> Result<RequestEvent, Refusal> {
    let timing = post.calendar.timing(post.window, post.duration_minutes, now)?;
    let levels = post.wishes.min_level.zip(post.wishes.max_level);
    ensure(levels.is_none_or(|(lowest, highest)| lowest <= highest), || {
        Refusal::invalid("reversed_levels", "maxLevel must not be below minLevel")
    })?;
    Ok(RequestEvent::RequestInitiated(PartnerRequest {
        partner_request_id: post.id,
        club_id: post.club_id,
        owner: post.owner,
        state: RequestState::Initiated,
        window: timing.window,
        duration_minutes: timing.duration_minutes,
        fixed_duration: timing.fixed_duration,
        posted_at: now,
        expires_at: timing.expires_at,
        previous: None,
        wishes: post.wishes,
        seats: vec![],
        left: None,
        matched: None,
        failed_matches: vec![],
        attempt: 1,
        reason: None,
        order: None,
        booked: None,
        withdrawal: None,
    }))
}

pub fn change(
    request: PartnerRequest,
    by: MemberId,
    change: &WindowChange,
    calendar: &Calendar,
    now: Timestamp,
) -> Result<Step, Refusal> {
    ensure(by == request.owner, || {
        Refusal::forbidden("forbidden", "only its owner can change a request")
    })?;
    require_open(&request)?;
    ensure(request.seats.is_empty(), || {
        Refusal::conflict("players_joined", "others have joined for this window")
    })?;
    let PartnerRequest { window, duration_minutes, fixed_duration, expires_at, .. } = request;
    let old = RequestTiming { window, duration_minutes, fixed_duration, expires_at };
    let window = Slot {
        date: change.date.unwrap_or(window.date),
        start_time: change.start_time.unwrap_or(window.start_time),
        end_time: change.end_time.unwrap_or(window.end_time),
    };
    let duration = change.duration_minutes.or(fixed_duration.then_some(duration_minutes));
    let new = calendar.timing(window, duration, now)?;
    Ok((new != old).then(|| {
        RequestEvent::RequestInitiated(PartnerRequest {
            state: RequestState::Initiated,
            attempt: request.attempt + 1,
            previous: Some(old),
            failed_matches: vec![],
            ..with_timing(request, new)
        })
    }))
}

pub fn checked(mut request: PartnerRequest, attempt: u32, refusal: Option<Reason>) -> Step {
    if request.state != RequestState::Initiated || request.attempt != attempt {
        return None;
    }
    let request = match (&refusal, request.previous.take()) {
        (None, _) => request,
        (Some(_), Some(previous)) => with_timing(request, previous),
        (Some(reason), None) => return Some(cancelled(request, reason.clone())),
    };
    let state = RequestState::Open;
    Some(RequestEvent::RequestOpened(PartnerRequest { state, reason: refusal, ..request }))
}

fn with_timing(request: PartnerRequest, timing: RequestTiming) -> PartnerRequest {
    let RequestTiming { window, duration_minutes, fixed_duration, expires_at } = timing;
    PartnerRequest { window, duration_minutes, fixed_duration, expires_at, ..request }
}
