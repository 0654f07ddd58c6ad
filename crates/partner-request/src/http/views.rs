use deuce_contracts::{
    BookingId, ClubId, CourtId, Day, MemberId, RequestId, TimeOfDay,
    member::Level,
    partner_request::{PartnerRequest, RequestState},
};
use deuce_directory::Directory;
use deuce_runtime::{Result, Versioned, http::Reply};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    domain::{Request, unknown_request},
    queries::Owned,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartnerRequestView {
    partner_request_id: RequestId,
    club_id: ClubId,
    owner: MemberId,
    owner_level: Option<Level>,
    /// The first of `partners`.
    partner: Option<MemberId>,
    /// Everyone who plays with the owner, so far.
    partners: Vec<MemberId>,
    date: Day,
    /// Of the window or, once the request is accepted, of the booking.
    start_time: TimeOfDay,
    end_time: TimeOfDay,
    duration_minutes: u16,
    /// Whoever accepts must keep to `durationMinutes`.
    fixed_duration: bool,
    /// 2 or 4.
    players: usize,
    auto_match: bool,
    min_level: Option<Level>,
    max_level: Option<Level>,
    favourites_only: bool,
    state: RequestState,
    /// Why the request was cancelled, or why the last change or booking failed.
    reason: Option<String>,
    reason_detail: Option<String>,
    booking_id: Option<BookingId>,
    court_id: Option<CourtId>,
    version: u64,
}

impl PartnerRequestView {
    pub fn new(request: &PartnerRequest, version: u64, owner_level: Option<Level>) -> Self {
        let (slot, booked) = (request.shown_slot(), request.booked.as_ref());
        let mut partners = request.players();
        partners.retain(|player| *player != request.owner);
        Self {
            partner_request_id: request.partner_request_id,
            club_id: request.club_id,
            owner: request.owner,
            owner_level,
            partner: partners.first().copied(),
            partners,
            date: slot.date,
            start_time: slot.start_time,
            end_time: slot.end_time,
            duration_minutes: booked.map_or(request.duration_minutes, |_| slot.minutes()),
            fixed_duration: request.fixed_duration,
            players: request.wishes.players(),
            auto_match: request.wishes.auto_match,
            min_level: request.wishes.min_level,
            max_level: request.wishes.max_level,
            favourites_only: request.wishes.favourites_only,
            state: request.state,
            reason: request.reason.as_ref().map(|reason| reason.code.clone()),
            reason_detail: request.reason.as_ref().map(|reason| reason.detail.clone()),
            booking_id: booked.and(request.booking_id()),
            court_id: booked.map(|booked| booked.court_id),
            version,
        }
    }

    pub async fn reply(directory: &Directory, latest: Versioned<Request>) -> Result<Reply<Self>> {
        let request = latest.state.current.as_ref().ok_or_else(unknown_request)?;
        let owner = directory.member(request.owner).await?;
        Ok(Reply::ok(Self::new(request, latest.version, owner.level)).version(latest.version))
    }
}

impl From<Owned> for PartnerRequestView {
    fn from(Owned { listed, owner }: Owned) -> Self {
        Self::new(&listed.request, listed.version, owner.level)
    }
}
