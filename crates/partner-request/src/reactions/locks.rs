//! A member or a club that may no longer play loses what is open or upcoming.

use deuce_contracts::{
    Reason,
    member::{Club, ClubEvent, MemberEvent, MemberState},
    partner_request::PartnerRequest,
};
use deuce_directory::{Directory, may_play};
use deuce_runtime::{Reaction, Result};
use jiff::Timestamp;

use super::tell;
use crate::{
    domain::{Bar, Command},
    queries,
};

pub async fn member_barred(reaction: Reaction, event: MemberEvent) -> Result<()> {
    let reason = match event {
        MemberEvent::MemberLocked(_) => Reason::new("member_locked", "a player was locked"),
        MemberEvent::MemberErased(_) => Reason::new("member_erased", "a player left the club"),
        _ => return Ok(()),
    };
    let (id, Some(club_id)) = (event.data().member_id, event.data().club_id) else { return Ok(()) };
    let directory = Directory::open(&reaction).await?;
    let lifted = directory.member(id).await?.state == MemberState::Active;
    bar_all(&reaction, &*directory.club(club_id).await?, reason.concerning(id), lifted).await
}

pub async fn club_barred(reaction: Reaction, event: ClubEvent) -> Result<()> {
    let ClubEvent::ClubLocked(Club { club_id, .. }) = event else { return Ok(()) };
    let club = Directory::open(&reaction).await?.club(club_id).await?;
    let reason = Reason::new("club_locked", "the club was locked");
    bar_all(&reaction, &club, reason, !club.locked).await
}

/// While the lock lasts it ends everything, also what raced with it.
async fn bar_all(reaction: &Reaction, club: &Club, reason: Reason, lifted: bool) -> Result<()> {
    let up_to = if lifted { reaction.envelope.time } else { Timestamp::MAX };
    let ids = queries::upcoming(reaction, club.club_id, reason.member).await?;
    tell(reaction, &ids, Command::Bar(Bar { reason, up_to, zone: club.time_zone.clone() })).await
}

/// Of a lock and a post or join that race, whichever is published later sees the other: a lock
/// above, and a request here.
pub async fn check_newcomer(reaction: &Reaction, request: &PartnerRequest) -> Result<()> {
    let newcomer = request.seats.last().map_or(request.owner, |seat| seat.member_id);
    let directory = Directory::open(reaction).await?;
    let club = directory.club(request.club_id).await?;
    let Err(refusal) = may_play(&*directory.member(newcomer).await?, &club) else { return Ok(()) };
    let reason = Reason::from(refusal).concerning(newcomer);
    let bar = Bar { reason, up_to: Timestamp::MAX, zone: club.time_zone.clone() };
    tell(reaction, &[request.partner_request_id], Command::Bar(bar)).await
}
