//! Who sees a request's events live.

use deuce_contracts::partner_request::RequestEvent;
use deuce_kernel::Envelope;
use deuce_runtime::observe::{Audience, Circle};
use serde_json::json;

/// The club learns that its board has changed. Only those concerned are told why.
pub fn request(_: &Envelope, event: RequestEvent) -> Audience {
    let (request, club) = (event.data(), event.data().club_id.0);
    let slot = request.shown_slot();
    let on_the_board = json!({
        "partnerRequestId": request.partner_request_id, "clubId": club, "state": request.state,
        "date": slot.date, "startTime": slot.start_time, "endTime": slot.end_time,
    });
    let mut own = on_the_board.clone();
    own["owner"] = json!(request.owner);
    own["courtId"] = json!(request.booked.as_ref().map(|booked| booked.court_id));
    own["reason"] = json!(request.reason.as_ref().map(|reason| &reason.code));
    own["reasonDetail"] = json!(request.reason.as_ref().map(|reason| &reason.detail));

    let players = request.players().into_iter().map(|player| Circle::Member(player.0));
    Audience::default()
        .show(players.chain([Circle::Managers(club)]), own)
        .show([Circle::Club(club)], on_the_board)
}
