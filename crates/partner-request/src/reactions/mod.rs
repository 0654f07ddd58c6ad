//! What the other services' events mean for requests.

pub mod matching;

use deuce_contracts::{
    Day, MemberId, Reason, RequestId,
    court::{ScheduleEvent, WindowCheckEvent},
    member::{Club, ClubEvent, MemberEvent, MemberState},
};
use deuce_directory::Directory;
use deuce_runtime::{Context, Reaction, Result};
use futures::future::try_join_all;
use jiff::Timestamp;

use crate::{
    domain::{Bar, Command, Request, fits_around},
    projection::Listed,
    queries,
};

const COMMANDS_AT_ONCE: usize = 500;

pub async fn window_checked(reaction: Reaction, event: WindowCheckEvent) -> Result<()> {
    let check = event.data();
    let command = Command::WindowChecked { attempt: check.attempt, refusal: check.reason.clone() };
    reaction.execute::<Request>(&check.partner_request_id, command).await.map(drop)
}

pub async fn booking_answered(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let booking = event.data();
    match (&event, booking.partner_request_id) {
        (ScheduleEvent::SessionReserved(_), _) | (_, None) => Ok(()),
        (_, Some(id)) => tell(&reaction, &[id], Command::BookingAnswered(booking.clone())).await,
    }
}

pub async fn player_booked(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let ScheduleEvent::SessionCreateSucceeded(booking) = event else { return Ok(()) };
    drop_unplayable(&reaction, &booking.players, booking.slot.date).await
}

/// Goes by the games that the players have now, so an old event can do no harm.
async fn drop_unplayable(context: &Context, players: &[MemberId], day: Day) -> Result<()> {
    let reads = context.read().await?;
    let offers = queries::on_offer(&reads, players, Some(day), context.now()).await?;
    if offers.is_empty() {
        return Ok(());
    }
    let all_games = queries::games(&reads, players, day).await?;
    for &player in players {
        let games: Vec<_> = all_games.iter().copied().filter(|it| it.player == player).collect();
        let unplayable = offers.iter().filter(|Listed { request, .. }| {
            request.party().contains(&player) && !fits_around(request, games.iter())
        });
        let ids: Vec<_> = unplayable.map(|listed| listed.request.partner_request_id).collect();
        tell(&context.part(player), &ids, Command::Clash { player, games }).await?;
    }
    Ok(())
}

pub async fn member_barred(reaction: Reaction, event: MemberEvent) -> Result<()> {
    let reason = match event {
        MemberEvent::MemberLocked(_) => Reason::new("member_locked", "a player was locked"),
        MemberEvent::MemberErased(_) => Reason::new("member_erased", "a player left the club"),
        _ => return Ok(()),
    };
    let (id, Some(club_id)) = (event.data().member_id, event.data().club_id) else { return Ok(()) };
    let directory = Directory::open(&reaction).await?;
    let lifted = directory.member(id).await?.state == MemberState::Active;
    bar(&reaction, &*directory.club(club_id).await?, reason.concerning(id), lifted).await
}

pub async fn club_barred(reaction: Reaction, event: ClubEvent) -> Result<()> {
    let ClubEvent::ClubLocked(Club { club_id, .. }) = event else { return Ok(()) };
    let club = Directory::open(&reaction).await?.club(club_id).await?;
    bar(&reaction, &club, Reason::new("club_locked", "the club was locked"), !club.locked).await
}

/// While the lock lasts it ends everything, also what raced with it.
async fn bar(reaction: &Reaction, club: &Club, reason: Reason, lifted: bool) -> Result<()> {
    let up_to = if lifted { reaction.envelope.time } else { Timestamp::MAX };
    let ids = queries::upcoming(reaction, club.club_id, reason.member).await?;
    tell(reaction, &ids, Command::Bar(Bar { reason, up_to, zone: club.time_zone.clone() })).await
}

async fn tell(context: &Context, ids: &[RequestId], command: Command) -> Result<()> {
    for batch in ids.chunks(COMMANDS_AT_ONCE) {
        try_join_all(batch.iter().map(|id| context.execute::<Request>(id, command.clone())))
            .await?;
    }
    Ok(())
}
