//! Automatic matching: open requests enter the pool, the pool finds a match, its requests are
//! locked, and from then on each follows what happens to the others.

use std::sync::Arc;

use deuce_contracts::{
    RequestId,
    member::MemberEvent,
    partner_request::{PartnerRequest, RequestMatch, RequestState, RequestVersion},
};
use deuce_directory::Directory;
use deuce_runtime::{Context, Error, Reaction, Result};
use futures::future::try_join_all;

use super::tell;
use crate::{
    domain::{
        Command, dissolved,
        pool::{Entry, MOST_FAILED_MATCHES, Pool, PoolCommand, PoolEvent, PoolId},
    },
    projection::Listed,
    queries,
};

/// Every event of a request comes here, so the rare steps are boxed to keep its future small.
pub async fn follow(reaction: &Reaction, request: &PartnerRequest) -> Result<()> {
    if let Some(matched) = &request.matched {
        Box::pin(inform_the_others(reaction, request, matched)).await?;
    }
    if request.wishes.auto_match {
        Box::pin(update_pool(reaction, request, reaction.envelope.version)).await?;
    }
    Ok(())
}

/// A new level or favourite may make a match possible, or rule one out.
pub async fn player_changed(reaction: Reaction, event: MemberEvent) -> Result<()> {
    let MemberEvent::MemberChanged(member) = event else { return Ok(()) };
    let reads = queries::reads(&reaction).await?;
    let offers = queries::on_offer(&reads, &[member.member_id], None, reaction.now()).await?;
    for Listed { request, version } in offers.iter().filter(|it| it.request.wishes.auto_match) {
        update_pool(&reaction.part(request.partner_request_id), request, *version).await?;
    }
    Ok(())
}

/// Locks the oldest request last, because its lock orders the booking.
pub async fn match_found(reaction: Reaction, event: PoolEvent) -> Result<()> {
    let PoolEvent::MatchFound(matched) = event else { return Ok(()) };
    let ids = ids_in(&matched);
    let (oldest, others) = ids.split_at(1);
    let lock = |ids| tell(&reaction, ids, Command::Match(matched.clone()));
    let locked = async {
        lock(others).await?;
        lock(oldest).await
    };
    match locked.await {
        Err(Error::Refused(_)) => {
            let unmatch = Command::Unmatch { matched, booked: None, reason: dissolved() };
            tell(&reaction.part("undo"), &ids, unmatch).await
        }
        outcome => outcome,
    }
}

async fn update_pool(context: &Context, request: &PartnerRequest, version: u64) -> Result<()> {
    let waits =
        request.state == RequestState::Open && request.failed_matches.len() < MOST_FAILED_MATCHES;
    let command = if waits {
        let directory = Directory::open(context).await?;
        let party =
            try_join_all(request.party().into_iter().map(|id| directory.member(id))).await?;
        let players = party.iter().map(|member| member.as_ref().into()).collect();
        let entry = Arc::new(Entry::new(request, version, players, &party[0].favourites));
        PoolCommand::Enter { entry, booking_id: context.new_id() }
    } else if version == 1 || request.matched.is_some() {
        // It has not entered yet, or its match took it out.
        return Ok(());
    } else {
        let partner_request_id = request.partner_request_id;
        PoolCommand::Leave(RequestVersion { partner_request_id, version })
    };
    let day = request.previous.map_or(request.window, |previous| previous.window).date;
    context.execute::<Pool>(&PoolId(request.club_id, day), command).await.map(drop)
}

async fn inform_the_others(
    context: &Context,
    request: &PartnerRequest,
    matched: &RequestMatch,
) -> Result<()> {
    let command = match (request.state, request.booked.clone(), request.reason.clone()) {
        (RequestState::Accepted, Some(booked), _) if request.order.is_some() => {
            Command::MatchBooked { booking_id: matched.order.booking_id, booked }
        }
        (RequestState::Open | RequestState::Cancelled, booked, Some(reason)) => {
            Command::Unmatch { matched: matched.clone(), booked, reason }
        }
        _ => return Ok(()),
    };
    let mut others = ids_in(matched);
    others.retain(|id| *id != request.partner_request_id);
    tell(context, &others, command).await
}

fn ids_in(matched: &RequestMatch) -> Vec<RequestId> {
    matched.requests.iter().map(|request| request.partner_request_id).collect()
}
