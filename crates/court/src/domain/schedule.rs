//! One club's day. It holds every court, so that "any free court, and no player already playing"
//! is one decision.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use deuce_contracts::{
    BookingId, ClubId, MemberId, Reason, RequestId, Slot, Zone,
    court::{Booking, BookingState, ScheduleEvent},
};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    ClubDay,
    availability::{Terms, Wish},
};

const REMEMBERED_ENDINGS: usize = 100;

/// An attempt that gets no court leaves nothing here, so a rush does not make the state grow.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schedule {
    /// Pending and confirmed.
    pub live: Vec<Arc<Booking>>,
    /// The latest to give up their court, for callers who are waiting to hear of them.
    ended: VecDeque<Arc<Booking>>,
    /// Tombstones, each kept until its order arrives.
    withdrawn: BTreeSet<BookingId>,
}

#[derive(Clone, Debug)]
pub enum Command {
    Book(Order),
    /// The fee is held.
    Confirm(BookingId),
    /// The fee cannot be held.
    Reject(BookingId, Reason),
    Cancel(BookingId, Canceller),
    /// Like `Cancel`, but never refused: the order may not even have arrived.
    Withdraw(Box<Booking>, Canceller),
}

#[derive(Clone, Debug)]
pub struct Order {
    pub booking_id: BookingId,
    pub club_id: ClubId,
    pub origin: Origin,
    pub wish: Wish,
    pub terms: Terms,
    /// What was found against it outside the schedule, such as a player's cap.
    pub objection: Option<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Direct,
    Request { id: RequestId, window: Slot },
    WaitingList,
}

#[derive(Clone, Debug)]
pub enum Canceller {
    /// Gets no refund after the club's deadline.
    Player { member: MemberId, at: Timestamp, deadline_hours: u16, zone: Zone },
    /// A manager, a closure, a lock or a saga. The players are refunded.
    Other(Reason),
}

impl Aggregate for Schedule {
    type Id = ClubDay;
    type Command = Command;
    type Event = ScheduleEvent;
    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &Command, now: Timestamp) -> Decision<ScheduleEvent> {
        let event = match command {
            Command::Book(order) if self.find(order.booking_id).is_some() => None,
            Command::Book(order) => self.book(order, now)?,
            Command::Confirm(id) => self.pending(*id).cloned().map(confirmed),
            Command::Reject(id, reason) => self.pending(*id).map(|booking| {
                // The slot that it gives up lies in the request's window.
                let window_playable = booking.partner_request_id.is_some();
                rejected(Booking { window_playable, ..booking.clone() }, reason.clone())
            }),
            Command::Cancel(id, canceller) => Some(self.cancel(*id, canceller)?),
            Command::Withdraw(asked, canceller) => match self.live(asked.booking_id) {
                Some(booking) => Some(cancelled(booking, canceller)),
                None if self.find(asked.booking_id).is_some() => None,
                None if self.withdrawn.contains(&asked.booking_id) => None,
                None => Some(ScheduleEvent::SessionWithdrawn(*asked.clone())),
            },
        };
        Ok(Vec::from_iter(event))
    }

    fn evolve(&mut self, event: &ScheduleEvent) {
        let (booking, id) = (event.data(), event.data().booking_id);
        if matches!(event, ScheduleEvent::SessionWithdrawn(_)) {
            self.withdrawn.insert(id);
            return;
        }
        self.withdrawn.remove(&id);
        if booking.court_id.is_none() {
            return;
        }
        self.live.retain(|other| other.booking_id != id);
        if is_live(booking) {
            self.live.push(Arc::new(booking.clone()));
        } else {
            self.ended.push_front(Arc::new(booking.clone()));
            self.ended.truncate(REMEMBERED_ENDINGS);
        }
    }
}

impl Schedule {
    /// A booking that is live, or was until lately.
    pub fn find(&self, id: BookingId) -> Option<&Booking> {
        self.live.iter().chain(&self.ended).map(Arc::as_ref).find(|it| it.booking_id == id)
    }

    pub fn live(&self, id: BookingId) -> Option<&Booking> {
        self.find(id).filter(|booking| is_live(booking))
    }

    pub fn pending(&self, id: BookingId) -> Option<&Booking> {
        self.find(id).filter(|booking| booking.state == BookingState::Pending)
    }

    fn book(&self, order: &Order, now: Timestamp) -> Result<Option<ScheduleEvent>, Refusal> {
        let Order { booking_id, origin, wish, terms, .. } = order;
        if *origin == Origin::Direct {
            terms.check_times(wish, now)?;
        }
        let mut booking = Booking {
            guests: wish.guests,
            from_waiting_list: *origin == Origin::WaitingList,
            ..unplaced(*booking_id, order.club_id, wish.member_ids().collect(), wish.within, now)
        };
        if let Origin::Request { id, .. } = origin {
            booking.partner_request_id = Some(*id);
        }
        let objection = match self.withdrawn.contains(booking_id) {
            true => Some(Reason::new("withdrawn", "the booking is no longer wanted")),
            false => order.objection.clone(),
        };
        match objection.map_or_else(|| terms.find(wish, &self.live, now), Err) {
            Ok((court, slot)) => {
                booking.slot = slot;
                booking.court_id = Some(court.court_id);
                booking.court_name = Some(court.details.name.clone());
                booking.shares = terms.facility.prices.shares(court, &slot, &terms.zone, wish);
                Ok(Some(if booking.shares.is_empty() { confirmed } else { reserved }(booking)))
            }
            // The entry goes on waiting, and nobody needs to hear of the attempt.
            Err(_) if *origin == Origin::WaitingList => Ok(None),
            Err(reason) => {
                booking.window_playable = self.is_window_playable(order, now);
                Ok(Some(rejected(booking, reason)))
            }
        }
    }

    fn is_window_playable(&self, order: &Order, now: Timestamp) -> bool {
        let Origin::Request { window, .. } = order.origin else { return false };
        let owner = order.wish.players[0].member_id;
        let wish = Wish::alone(owner, window, order.wish.minutes);
        order.objection.as_ref().is_none_or(|objection| objection.member != Some(owner))
            && order.terms.find(&wish, &self.live, now).is_ok()
    }

    fn cancel(&self, id: BookingId, canceller: &Canceller) -> Result<ScheduleEvent, Refusal> {
        let booking = self.live(id).ok_or_else(|| {
            Refusal::conflict("wrong_state", "the booking is already cancelled or rejected")
        })?;
        if let Canceller::Player { at, zone, .. } = canceller {
            ensure(*at < booking.slot.starts_at(zone), || {
                Refusal::conflict(
                    "already_started",
                    "only a manager can cancel once play has begun",
                )
            })?;
        }
        Ok(cancelled(booking, canceller))
    }
}

pub fn is_live(booking: &Booking) -> bool {
    matches!(booking.state, BookingState::Pending | BookingState::Confirmed)
}

/// A booking that has no court and costs nothing.
pub fn unplaced(
    booking_id: BookingId,
    club_id: ClubId,
    players: Vec<MemberId>,
    slot: Slot,
    ordered_at: Timestamp,
) -> Booking {
    Booking {
        booking_id,
        club_id,
        partner_request_id: None,
        from_waiting_list: false,
        ordered_at,
        players,
        guests: 0,
        state: BookingState::Rejected,
        slot,
        court_id: None,
        court_name: None,
        shares: vec![],
        reason: None,
        refund: false,
        window_playable: false,
    }
}

fn reserved(booking: Booking) -> ScheduleEvent {
    ScheduleEvent::SessionReserved(Booking { state: BookingState::Pending, ..booking })
}

fn confirmed(booking: Booking) -> ScheduleEvent {
    ScheduleEvent::SessionCreateSucceeded(Booking { state: BookingState::Confirmed, ..booking })
}

fn rejected(booking: Booking, reason: Reason) -> ScheduleEvent {
    let (state, reason) = (BookingState::Rejected, Some(reason));
    ScheduleEvent::SessionCreateFailed(Booking { state, reason, ..booking })
}

fn cancelled(booking: &Booking, canceller: &Canceller) -> ScheduleEvent {
    let (refund, reason) = match canceller {
        Canceller::Other(reason) => (true, reason.clone()),
        Canceller::Player { member, at, deadline_hours: hours, zone } => {
            let deadline =
                booking.slot.starts_at(zone) - SignedDuration::from_hours((*hours).into());
            // A fee that is not yet taken cannot be kept.
            let in_time = *at <= deadline || booking.state == BookingState::Pending;
            let reason = if in_time {
                Reason::new("cancelled_by_player", "a player cancelled the booking")
            } else {
                let rule =
                    format!("less than {hours} hours before the start (cancelDeadlineHours)");
                Reason::new("cancel_deadline", format!("no refund: a player cancelled {rule}"))
            };
            (in_time, reason.concerning(*member))
        }
    };
    let (state, reason) = (BookingState::Cancelled, Some(reason));
    ScheduleEvent::SessionCancelled(Booking { state, reason, refund, ..booking.clone() })
}
