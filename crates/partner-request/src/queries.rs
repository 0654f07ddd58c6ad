use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use deuce_contracts::{
    ClubId, Day, MemberId, RequestId,
    court::{Rules, RulesEvent, ScheduleEvent},
    member::{Club, Member, MemberEvent},
    partner_request::{RequestEvent, RequestState},
};
use deuce_directory::{Caller, Directory};
use deuce_kernel::Event;
use deuce_runtime::{
    Cache, Order, Reads, Result, Select, Service,
    http::{List, Page},
};
use jiff::{Timestamp, tz::Offset};

use crate::{
    domain::{Calendar, Game, objection},
    projection::Listed,
};

const OPEN_PER_STRETCH: usize = 200;
const ONE_STRETCH: &str = "ORDER BY sort_key LIMIT 200";

#[derive(Default)]
struct Cached {
    rules: Cache<ClubId, Rules, 2_000>,
    /// By club, the sort key before the stretch, and the last date.
    open: Cache<(ClubId, String, Option<Day>), Arc<Vec<Owned>>, 128>,
}

/// A request with its owner as they are now.
#[derive(Clone)]
pub struct Owned {
    pub listed: Listed,
    pub owner: Arc<Member>,
}

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct Dates {
    pub from: Option<Day>,
    pub to: Option<Day>,
}

impl Dates {
    fn select(self) -> Select {
        Select::documents("requests")
            .filter_some("sort_key > ?", self.from)
            .filter_some("sort_key < ?", self.to.map(|last| last.plus_days(1)))
    }
}

/// The requests, and the games of their players.
pub async fn reads(service: &Service) -> Result<Reads> {
    service.read_only(&[RequestEvent::TOPIC, ScheduleEvent::TOPIC]).await
}

/// A date that is over in no time zone.
fn earliest_today(now: Timestamp) -> Day {
    Day(Offset::UTC.to_datetime(now).date()).plus_days(-1)
}

pub async fn calendar(service: &Service, club: &Club) -> Result<Calendar> {
    let reads = service.read_only(&[RulesEvent::TOPIC]).await?;
    let query = || async {
        let select = Select::documents("request_rules").filter("id = ?", club.club_id);
        Ok(reads.document(select).await?.unwrap_or_default())
    };
    let rules = service.local::<Cached>().rules.get(&reads, club.club_id, query).await?;
    Ok(Calendar { zone: club.time_zone.clone(), rules })
}

/// The open requests that a member may accept, the earliest first. All members of a club share
/// the cached stretches of its board, and each picks theirs from them.
pub async fn board(
    service: &Service,
    caller: &Caller,
    dates: Dates,
    page: &Page,
) -> Result<List<Owned>> {
    let (club_id, member) = (caller.playing_club()?.club_id, caller.member.as_ref());
    let (limit, now) = (page.limit()?, service.now());
    let may_accept = |Owned { listed: Listed { request, .. }, owner }: &&Owned| {
        now <= request.expires_at
            && !request.party().contains(&member.member_id)
            && objection(&request.wishes, &owner.favourites, member.into()).is_none()
    };
    let reads = service.read_only(&[RequestEvent::TOPIC, MemberEvent::TOPIC.changes()]).await?;
    let cached = service.local::<Cached>();
    let first_day = dates.from.unwrap_or(earliest_today(now));
    let mut after = page.after()?.unwrap_or_else(|| first_day.to_string());
    let mut items = vec![];
    while items.len() <= limit {
        let query = || async {
            let select = Dates { from: None, ..dates }
                .select()
                .filter("club_id = ? AND state = 'OPEN' AND sort_key > ?", (club_id, &after))
                .ending(ONE_STRETCH);
            Ok(Arc::new(with_owners(&caller.directory, reads.documents(select).await?).await?))
        };
        let stretch = cached.open.get(&reads, (club_id, after.clone(), dates.to), query).await?;
        items.extend(stretch.iter().filter(may_accept).take(limit + 1 - items.len()).cloned());
        let Some(last) = stretch.get(OPEN_PER_STRETCH - 1) else { break };
        after = last.listed.sort_key();
    }
    let has_more = items.len() > limit;
    items.truncate(limit);
    let last = items.last().filter(|_| has_more);
    let next_cursor = last.map(|last| Page::cursor_after(&last.listed.sort_key()));
    Ok(List { items, next_cursor })
}

/// The requests that a member owns or has a seat in: onwards from a date, or else the latest first.
pub async fn mine(
    service: &Service,
    caller: &Caller,
    dates: Dates,
    state: Option<RequestState>,
    page: &Page,
) -> Result<List<Owned>> {
    // Only these two last, so no other state needs a search of the past.
    let lasts = matches!(state, None | Some(RequestState::Accepted | RequestState::Cancelled));
    let from = dates.from.max((!lasts).then(|| earliest_today(service.now())));
    let select = Dates { from, ..dates }.select();
    let select = select.filter("member_id = ?", caller.id).filter_some("state = ?", state);
    let order = if dates.from.is_some() { Order::Ascending } else { Order::Descending };
    let List { items, next_cursor } =
        reads(service).await?.page(select, order("sort_key"), page).await?;
    Ok(List { items: with_owners(&caller.directory, items).await?, next_cursor })
}

async fn with_owners(directory: &Directory, all: Vec<Listed>) -> Result<Vec<Owned>> {
    let ids: HashSet<_> = all.iter().map(|listed| listed.request.owner).collect();
    let owners = directory.members(&Vec::from_iter(ids)).await?.into_iter();
    let owners: HashMap<_, _> = owners.map(|owner| (owner.member_id, Arc::new(owner))).collect();
    let owned =
        |listed: Listed| Some(Owned { owner: owners.get(&listed.request.owner)?.clone(), listed });
    Ok(all.into_iter().filter_map(owned).collect())
}

/// The requests of one member, or else of the whole club, that are neither cancelled nor past.
pub async fn upcoming(
    service: &Service,
    club_id: ClubId,
    member: Option<MemberId>,
) -> Result<Vec<RequestId>> {
    // A seat's row has the request's id in front of the member's.
    let select = Select::new("substr(id, 1, 36)", "requests")
        .only("state IN ('INITIATED', 'OPEN', 'ACCEPT_PENDING', 'ACCEPTED')")
        .filter("sort_key > ?", earliest_today(service.now()));
    let select = match member {
        Some(member) => select.filter("member_id = ?", member),
        None => select.filter("club_id = ?", club_id),
    };
    let rows: Vec<(RequestId,)> = reads(service).await?.rows(select).await?;
    Ok(rows.into_iter().map(|(id,)| id).collect())
}

/// These members' requests that are open or about to be: on one day, or on any to come.
pub async fn on_offer(
    reads: &Reads,
    members: &[MemberId],
    day: Option<Day>,
    now: Timestamp,
) -> Result<Vec<Listed>> {
    let select = Dates { from: day.or(Some(earliest_today(now))), to: day }.select();
    reads
        .documents(select.any_of("member_id", members).only("state IN ('INITIATED', 'OPEN')"))
        .await
}

pub async fn games(reads: &Reads, players: &[MemberId], day: Day) -> Result<Vec<Game>> {
    let select = Select::documents("request_games").any_of("member_id", players);
    reads.documents(select.filter("day = ?", day)).await
}

/// The next batch of requests whose deadline has passed, each with the version that had it.
pub async fn overdue(service: Service) -> Result<Vec<(RequestId, u64)>> {
    let select = Select::new("id, version", "requests")
        .filter("due_at IS NOT NULL AND due_at < ?", service.now().as_millisecond())
        .ending("ORDER BY due_at LIMIT 500");
    reads(&service).await?.rows(select).await
}
