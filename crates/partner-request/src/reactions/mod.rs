//! What the court service's events, and a request's own, lead to.

pub mod locks;
pub mod matching;

use deuce_contracts::{
    Day, MemberId, RequestId,
    court::{ScheduleEvent, WindowCheckEvent},
    partner_request::RequestEvent,
};
use deuce_runtime::{Context, Reaction, Result};
use futures::future::try_join_all;

use crate::{
    domain::{Command, Request, fits_around},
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

/// One reaction, so that the events of the busiest stream are decoded once.
pub async fn request_changed(reaction: Reaction, event: RequestEvent) -> Result<()> {
    let request = event.data();
    match event {
        RequestEvent::RequestOpened(_) | RequestEvent::RequestJoined(_) => {
            locks::check_newcomer(&reaction, request).await?;
        }
        // A game that a player got while this request was locked could not end it then.
        RequestEvent::RequestRevertPending(_) => {
            Box::pin(drop_unplayable(&reaction, &request.party(), request.window.date)).await?;
        }
        _ => {}
    }
    matching::follow(&reaction, request).await
}

/// Goes by the games that the players have now, so an old event can do no harm.
async fn drop_unplayable(context: &Context, players: &[MemberId], day: Day) -> Result<()> {
    let reads = queries::reads(context).await?;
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

async fn tell(context: &Context, ids: &[RequestId], command: Command) -> Result<()> {
    for batch in ids.chunks(COMMANDS_AT_ONCE) {
        try_join_all(batch.iter().map(|id| context.execute::<Request>(id, command.clone())))
            .await?;
    }
    Ok(())
}
