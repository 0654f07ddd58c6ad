//! Each service's own copy of the members and clubs, fed by the member service's events, and the
//! rules on who may act on them.

mod caller;

use std::sync::Arc;

pub use caller::{Caller, may_play};
use deuce_contracts::{
    ClubId, MemberId,
    member::{Club, ClubEvent, Member, MemberEvent},
};
use deuce_kernel::{Envelope, Event, Refusal};
use deuce_runtime::{Blueprint, Cache, Reads, Result, Row, Select, Service};

/// Gives a service its copy: `Blueprint::new(…).with(deuce_directory::copy)`.
pub fn copy(blueprint: Blueprint) -> Blueprint {
    blueprint
        .migration("0001_directory", include_str!("../migrations/0001_directory.sql"))
        .project(club_row)
        .project(member_row)
}

fn club_row(_: &Envelope, event: ClubEvent) -> Vec<Row> {
    vec![Row::new("directory_clubs", event.data().club_id).document(event.data())]
}

fn member_row(_: &Envelope, event: MemberEvent) -> Vec<Row> {
    let member = event.data();
    vec![
        Row::new("directory_members", member.member_id)
            .set("club_id", member.club_id)
            .document(member),
    ]
}

#[derive(Default)]
struct Cached {
    clubs: Cache<ClubId, Arc<Club>, 2_000>,
    members: Cache<MemberId, Arc<Member>, 8_000>,
}

/// The members and clubs, including every change that was answered before it was opened.
#[derive(Clone)]
pub struct Directory {
    reads: Reads,
    cached: Arc<Cached>,
}

impl Directory {
    pub async fn open(service: &Service) -> Result<Self> {
        let changes = [ClubEvent::TOPIC.changes(), MemberEvent::TOPIC.changes()];
        Ok(Self { reads: service.read_only(&changes).await?, cached: service.local() })
    }

    pub async fn find_club(&self, id: ClubId) -> Result<Option<Arc<Club>>> {
        let query = || {
            let select = Select::documents("directory_clubs").filter("id = ?", id);
            self.reads.document(select.expecting(1, ClubEvent::TOPIC))
        };
        self.cached.clubs.find(&self.reads, id, query).await
    }

    pub async fn find_member(&self, id: MemberId) -> Result<Option<Arc<Member>>> {
        let query = || self.reads.document(members(&[id]));
        self.cached.members.find(&self.reads, id, query).await
    }

    pub async fn club(&self, id: ClubId) -> Result<Arc<Club>> {
        let unknown = || Refusal::not_found("unknown_club", format!("there is no club {id}"));
        Ok(self.find_club(id).await?.ok_or_else(unknown)?)
    }

    pub async fn member(&self, id: MemberId) -> Result<Arc<Member>> {
        let unknown = || Refusal::not_found("unknown_member", format!("there is no member {id}"));
        Ok(self.find_member(id).await?.ok_or_else(unknown)?)
    }

    /// Those of up to 10,000 members who exist, in one query and in no particular order.
    pub async fn members(&self, ids: &[MemberId]) -> Result<Vec<Member>> {
        self.reads.documents(members(ids)).await
    }
}

fn members(ids: &[MemberId]) -> Select {
    let select = Select::documents("directory_members").any_of("id", ids);
    select.expecting(ids.len(), MemberEvent::TOPIC)
}
