//! The open `autoMatch` requests of one club and day.
//!
//! One aggregate decides who plays whom, so two replicas never compete for a request, and a
//! burst is matched in memory in a few commits. The pool only proposes: an entry that is out of
//! date fails to be [locked](super::matched::hold), and the others in its match come back.

use std::{collections::HashMap, fmt, sync::Arc};

use deuce_contracts::{
    BookingId, ClubId, Day, MemberId, Slot,
    partner_request::{BookingOrder, PartnerRequest, RequestMatch, RequestVersion, RequestWishes},
};
use deuce_kernel::{Aggregate, Decision, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Player, objection};

/// After this many, a request waits for someone to accept it by hand.
pub const MOST_FAILED_MATCHES: usize = 20;
/// Bounds the search for a four. A pair is always found, as this exceeds the failed matches.
const MOST_CANDIDATES: usize = 48;
/// One member's requests never suit each other, so they must not fill that search.
const CANDIDATES_PER_OWNER: usize = 3;

events! {
    /// The subject is the club's id and the date.
    pub enum PoolEvent of "partner-request" / "pool" {
        /// A request waits for a match.
        PoolEntered(Arc<Entry>),
        /// A request no longer waits.
        PoolLeft(RequestVersion),
        /// These requests fit each other, and are to be locked and booked.
        MatchFound(RequestMatch),
    }
}

pub struct PoolId(pub ClubId, pub Day);

impl fmt::Display for PoolId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = PoolEntry)]
pub struct Entry {
    pub request: RequestVersion,
    #[schema(value_type = String, format = DateTime)]
    posted_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
    window: Slot,
    duration_minutes: u16,
    wishes: RequestWishes,
    /// The owner comes first.
    party: Vec<Player>,
    /// The owner's, if the request is for them only.
    favourites: Vec<MemberId>,
    failed_matches: Vec<BookingId>,
}

impl Entry {
    pub fn new(
        request: &PartnerRequest,
        version: u64,
        party: Vec<Player>,
        favourites: &[MemberId],
    ) -> Self {
        Self {
            request: RequestVersion { partner_request_id: request.partner_request_id, version },
            posted_at: request.posted_at,
            expires_at: request.expires_at,
            window: request.window,
            duration_minutes: request.duration_minutes,
            wishes: request.wishes,
            party,
            favourites: if request.wishes.favourites_only { favourites.to_vec() } else { vec![] },
            failed_matches: request.failed_matches.clone(),
        }
    }

    fn suits(&self, other: &Self) -> bool {
        let shared = self.window.intersection(&other.window);
        shared.is_some_and(|shared| shared.minutes() >= self.duration_minutes)
            && self.duration_minutes == other.duration_minutes
            && self.wishes.doubles == other.wishes.doubles
            && self.party.len() + other.party.len() <= self.wishes.players()
            && other.party.iter().all(|player| self.welcomes(*player))
            && self.party.iter().all(|player| other.welcomes(*player))
    }

    fn welcomes(&self, player: Player) -> bool {
        self.party.iter().all(|own| own.member_id != player.member_id)
            && objection(&self.wishes, &self.favourites, player).is_none()
    }

    fn is_of(&self, request: &RequestVersion) -> bool {
        self.request.partner_request_id == request.partner_request_id
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pool {
    /// The oldest first.
    waiting: Vec<Arc<Entry>>,
}

#[derive(Clone, Debug)]
pub enum PoolCommand {
    /// `booking_id` is for the match, should there be one.
    Enter { entry: Arc<Entry>, booking_id: BookingId },
    /// The request was no longer to be matched as of this version.
    Leave(RequestVersion),
}

impl Aggregate for Pool {
    type Id = PoolId;
    type Command = PoolCommand;
    type Event = PoolEvent;

    const SNAPSHOT_FORMAT: Option<u32> = Some(1);

    fn decide(&self, command: &PoolCommand, now: Timestamp) -> Decision<PoolEvent> {
        let known = |request| self.waiting.iter().find(|entry| entry.is_of(request));
        let event = match command {
            PoolCommand::Leave(request) => known(request)
                .filter(|known| known.request.version < request.version)
                .map(|_| PoolEvent::PoolLeft(*request)),
            PoolCommand::Enter { entry, booking_id } => match known(&entry.request) {
                Some(known) if known == entry || known.request.version > entry.request.version => {
                    None
                }
                _ => Some(match self.group_for(entry, now) {
                    Some(group) => PoolEvent::MatchFound(match_of(group, *booking_id)),
                    None => PoolEvent::PoolEntered(entry.clone()),
                }),
            },
        };
        Ok(event.into_iter().collect())
    }

    fn evolve(&mut self, event: &PoolEvent) {
        let gone = match event {
            PoolEvent::PoolEntered(entry) => &[entry.request][..],
            PoolEvent::PoolLeft(request) => &[*request],
            PoolEvent::MatchFound(matched) => &matched.requests,
        };
        self.waiting.retain(|entry| !gone.iter().any(|request| entry.is_of(request)));
        if let PoolEvent::PoolEntered(entry) = event {
            let place = self.waiting.partition_point(|other| other.posted_at <= entry.posted_at);
            self.waiting.insert(place, entry.clone());
        }
    }
}

impl Pool {
    fn group_for<'a>(&'a self, newcomer: &'a Entry, now: Timestamp) -> Option<Vec<&'a Entry>> {
        let suitable = self.waiting.iter().map(Arc::as_ref).filter(|entry| {
            newcomer.suits(entry) && now <= entry.expires_at.min(newcomer.expires_at)
        });
        let mut by_owner = HashMap::<_, usize>::new();
        let varied = suitable.filter(|entry| {
            let seen = by_owner.entry(entry.party[0].member_id).or_default();
            *seen += 1;
            !newcomer.wishes.doubles || *seen <= CANDIDATES_PER_OWNER
        });
        let candidates: Vec<_> = varied.take(MOST_CANDIDATES).collect();
        completed(vec![newcomer], &candidates)
    }
}

/// Fills the group's free seats with the earliest candidates that allow it.
fn completed<'a>(group: Vec<&'a Entry>, candidates: &[&'a Entry]) -> Option<Vec<&'a Entry>> {
    let seated: usize = group.iter().map(|entry| entry.party.len()).sum();
    let players = group[0].wishes.players();
    if seated >= players {
        let shared_by_all = |id| group.iter().all(|entry| entry.failed_matches.contains(id));
        let failed_before = group[0].failed_matches.iter().any(shared_by_all);
        return (seated == players && !failed_before).then_some(group);
    }
    candidates.iter().enumerate().find_map(|(index, candidate)| {
        let suits_all = group.iter().all(|entry| entry.suits(candidate));
        let with_candidate = suits_all.then(|| [&group[..], &[candidate]].concat())?;
        completed(with_candidate, &candidates[index + 1..])
    })
}

/// Windows that share enough time two by two also share enough all together.
fn match_of(mut group: Vec<&Entry>, booking_id: BookingId) -> RequestMatch {
    group.sort_by_key(|entry| entry.posted_at);
    let narrowed = |shared: Slot, entry: &&Entry| shared.intersection(&entry.window);
    let within = group.iter().try_fold(group[0].window, narrowed).expect("the windows overlap");
    let players = group.iter().flat_map(|entry| &entry.party).map(|it| it.member_id).collect();
    let duration_minutes = group[0].duration_minutes;
    RequestMatch {
        requests: group.iter().map(|entry| entry.request).collect(),
        order: BookingOrder { booking_id, players, within, duration_minutes },
    }
}
