//! A request's life. Each step takes the request as it is and returns it, inside an event, as it
//! then is.

mod booking;
mod ending;
mod matched;
pub mod pool;
mod seats;
#[cfg(test)]
mod tests;
mod window;

use deuce_contracts::{
    BookingId, MemberId, Reason, Zone,
    court::Booking,
    partner_request::{
        Booked, PartnerRequest, RequestEvent, RequestMatch, RequestState, RequestVersion,
    },
};
use deuce_kernel::{Aggregate, Decision, Refusal};
pub use ending::{Bar, Game, due_at, fits_around};
use jiff::Timestamp;
pub use matched::dissolved;
pub use seats::{Acceptance, Player, objection};
use serde::{Deserialize, Serialize};
pub use window::{Calendar, Post, WindowChange};

/// The event that a command causes, if it causes one.
type Step = Option<RequestEvent>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub current: Option<PartnerRequest>,
    version: u64,
    /// Bookings that it gave up waiting for. The court may confirm one before it hears of that.
    abandoned: Vec<BookingId>,
}

#[derive(Clone, Debug)]
pub enum Command {
    Post(Post),
    Change {
        by: MemberId,
        change: WindowChange,
        calendar: Calendar,
    },
    Accept(Acceptance),
    Leave(MemberId),
    Cancel {
        by: MemberId,
        is_manager: bool,
        zone: Zone,
    },

    /// The court's answer to a window: why it cannot be played, if it cannot.
    WindowChecked {
        attempt: u32,
        refusal: Option<Reason>,
    },
    BookingAnswered(Booking),
    /// The deadline of this version has passed.
    TimeOut {
        version: u64,
    },
    Bar(Bar),
    /// The games that one of its players has on that day.
    Clash {
        player: MemberId,
        games: Vec<Game>,
    },

    Match(RequestMatch),
    MatchBooked {
        booking_id: BookingId,
        booked: Booked,
    },
    Unmatch {
        matched: RequestMatch,
        booked: Option<Booked>,
        reason: Reason,
    },
}

impl Aggregate for Request {
    type Id = deuce_contracts::RequestId;
    type Command = Command;
    type Event = RequestEvent;

    fn decide(&self, command: &Command, now: Timestamp) -> Decision<RequestEvent> {
        let Some(request) = self.current.clone() else {
            let Command::Post(post) = command else { return Err(unknown_request()) };
            return Ok(vec![window::post(post, now)?]);
        };
        let request = without_news(request);
        let this = RequestVersion {
            partner_request_id: request.partner_request_id,
            version: self.version,
        };
        let step = match command {
            Command::Post(_) => None,
            Command::Change { by, change, calendar } => {
                window::change(request, *by, change, calendar, now)?
            }
            Command::Accept(acceptance) => Some(seats::accept(request, acceptance, now)?),
            Command::Leave(player) => Some(seats::leave(request, *player)?),
            Command::Cancel { by, is_manager, zone } => {
                Some(ending::cancel(request, *by, *is_manager, zone, now)?)
            }
            Command::WindowChecked { attempt, refusal } => {
                window::checked(request, *attempt, refusal.clone())
            }
            Command::BookingAnswered(booking) => booking::answered(request, booking),
            Command::TimeOut { version } if *version == self.version => ending::time_out(request),
            Command::TimeOut { .. } => None,
            Command::Bar(bar) => ending::bar(request, bar, now),
            Command::Clash { player, games } => {
                ending::clash(request, *player, games, &self.abandoned)
            }
            Command::Match(matched) => Some(matched::hold(request, this, matched)?),
            Command::MatchBooked { booking_id, booked } => {
                booking::confirmed(request, *booking_id, booked.clone())
            }
            Command::Unmatch { matched, booked, reason } => {
                matched::release(request, this, matched, booked.clone(), reason.clone())
            }
        };
        Ok(step.into_iter().collect())
    }

    fn evolve(&mut self, event: &RequestEvent) {
        if let RequestEvent::RequestRevertPending(_) = event {
            self.abandoned.extend(self.current.as_ref().and_then(PartnerRequest::booking_id));
        }
        self.current = Some(event.data().clone());
        self.version += 1;
    }
}

impl Request {
    /// Whether no saga is under way.
    pub fn is_settled(&self) -> bool {
        let state = self.current.as_ref().map(|request| request.state);
        !matches!(state, Some(RequestState::Initiated | RequestState::AcceptPending))
    }
}

pub fn unknown_request() -> Refusal {
    Refusal::not_found("unknown_request", "there is no such partner request")
}

/// Drops what only the last event had to say.
fn without_news(request: PartnerRequest) -> PartnerRequest {
    let matched = request.current_match().cloned();
    PartnerRequest { reason: None, withdrawal: None, left: None, matched, ..request }
}

fn require_open(request: &PartnerRequest) -> Result<(), Refusal> {
    let (code, detail) = match request.state {
        RequestState::Open => return Ok(()),
        RequestState::Initiated => ("request_busy", "the request's window is being checked"),
        RequestState::AcceptPending => ("request_busy", "the request's court is being booked"),
        RequestState::Accepted => ("already_accepted", "the request is already accepted"),
        RequestState::Cancelled => ("already_cancelled", "the request is cancelled"),
    };
    Err(Refusal::conflict(code, detail))
}

fn cancelled(request: PartnerRequest, reason: Reason) -> RequestEvent {
    let state = RequestState::Cancelled;
    RequestEvent::RequestCancelled(PartnerRequest { state, reason: Some(reason), ..request })
}
