//! Those who wait for a court on one club's day, in the order in which they came.

use deuce_contracts::{BookingId, ClubId, CourtId, MemberId, Slot};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ClubDay;

const MOST_ENTRIES: usize = 500;
const MOST_PER_MEMBER: usize = 5;

events! {
    pub enum WaitingListEvent of "court" / "waiting-list", each with WaitingEntry {
        /// A member waits for a court.
        WaitingListJoined,
        /// The member no longer waits.
        WaitingListLeft,
        /// A court came free, and a booking with the entry's id was made.
        WaitingListServed,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitingEntry {
    /// Also the id of its booking, so that it cannot be booked twice.
    pub entry_id: BookingId,
    pub club_id: ClubId,
    pub state: WaitingState,
    /// The owner comes first.
    pub players: Vec<MemberId>,
    pub guests: u8,
    #[serde(flatten)]
    pub within: Slot,
    pub duration_minutes: u16,
    pub court_id: Option<CourtId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum WaitingState {
    Waiting,
    Served,
    Left,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WaitingList {
    pub entries: Vec<WaitingEntry>,
    /// A court may have been booked for one of these just as it was left.
    left: Vec<BookingId>,
}

#[derive(Clone, Debug)]
pub enum Command {
    Join(WaitingEntry),
    Leave(BookingId),
    Serve(BookingId),
}

impl Aggregate for WaitingList {
    type Id = ClubDay;
    type Command = Command;
    type Event = WaitingListEvent;
    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &Command, _: Timestamp) -> Decision<WaitingListEvent> {
        let ending = |id: &BookingId, state| {
            let entry = self.entries.iter().find(|entry| entry.entry_id == *id);
            entry.map(|entry| WaitingEntry { state, ..entry.clone() })
        };
        match command {
            Command::Join(entry) => {
                self.check_room(entry)?;
                Ok(vec![WaitingListEvent::WaitingListJoined(entry.clone())])
            }
            Command::Leave(id) => {
                let over = || Refusal::conflict("wrong_state", "the entry is no longer waiting");
                let entry = ending(id, WaitingState::Left).ok_or_else(over)?;
                Ok(vec![WaitingListEvent::WaitingListLeft(entry)])
            }
            Command::Serve(id) => {
                let left = || Refusal::conflict("no_longer_waiting", "the member no longer waited");
                ensure(!self.left.contains(id), left)?;
                let entry = ending(id, WaitingState::Served);
                Ok(Vec::from_iter(entry.map(WaitingListEvent::WaitingListServed)))
            }
        }
    }

    fn evolve(&mut self, event: &WaitingListEvent) {
        self.entries.retain(|entry| entry.entry_id != event.data().entry_id);
        match event {
            WaitingListEvent::WaitingListJoined(entry) => self.entries.push(entry.clone()),
            WaitingListEvent::WaitingListLeft(entry) => self.left.push(entry.entry_id),
            WaitingListEvent::WaitingListServed(_) => {}
        }
    }
}

impl WaitingList {
    fn check_room(&self, entry: &WaitingEntry) -> Result<(), Refusal> {
        let own = || self.entries.iter().filter(|other| other.players[0] == entry.players[0]);
        ensure(
            !own().any(|it| it.within == entry.within && it.court_id == entry.court_id),
            || Refusal::conflict("already_waiting", "the member already waits for this time"),
        )?;
        ensure(self.entries.len() < MOST_ENTRIES && own().count() < MOST_PER_MEMBER, || {
            let limits = format!("{MOST_ENTRIES} entries, and {MOST_PER_MEMBER} of one member");
            Refusal::conflict("waiting_list_full", format!("a day's waiting list takes {limits}"))
        })
    }
}
