//! The court's steps in the sagas of posting, accepting and booking.

use deuce_contracts::{
    court::{ScheduleEvent, WindowCheck},
    member::Club,
    partner_request::{BookingOrder, PartnerRequest, RequestEvent, Withdrawal},
    wallet::FeeEvent,
};
use deuce_directory::Directory;
use deuce_runtime::{Reaction, Result, Service};
use futures::try_join;

use crate::{
    desk,
    domain::{
        ClubDay, agenda,
        availability::{Terms, Wish},
        facility::Facility,
        rules::Rulebook,
        schedule::{Canceller, Command, Order, Origin, Schedule, unplaced},
        window_check::WindowChecks,
    },
};

/// The rarer steps are boxed, which keeps the future of the usual one small.
pub async fn answer_request(reaction: Reaction, event: RequestEvent) -> Result<()> {
    let request = event.data();
    if let Some(withdrawal) = &request.withdrawal {
        Box::pin(withdraw(&reaction, request, withdrawal)).await?;
    }
    match (&event, &request.order) {
        (RequestEvent::RequestInitiated(_), _) => check_window(&reaction, request).await,
        (RequestEvent::RequestAcceptPending(_), Some(order)) => {
            Box::pin(book(&reaction, request, order)).await
        }
        _ => Ok(()),
    }
}

async fn check_window(reaction: &Reaction, request: &PartnerRequest) -> Result<()> {
    let club = Directory::open(reaction).await?.club(request.club_id).await?;
    let wish = Wish::alone(request.owner, request.window, request.duration_minutes);
    let day = ClubDay(club.club_id, request.window.date);

    // A yes promises nothing, so memory will do. A no ends the request, so it must be right.
    let mut reason = None;
    if !was_playable_lately(reaction, &club, &day, &wish).await? {
        let (terms, schedule) =
            try_join!(desk::terms(reaction, &club), reaction.load::<Schedule>(&day))?;
        reason = terms.find(&wish, &schedule.state.live, reaction.now()).err();
    }
    let PartnerRequest { partner_request_id, attempt, .. } = *request;
    let check = WindowCheck { partner_request_id, attempt, reason };
    reaction.create::<WindowChecks>(&partner_request_id, check).await.map(drop)
}

async fn was_playable_lately(
    service: &Service,
    club: &Club,
    day: &ClubDay,
    wish: &Wish,
) -> Result<bool> {
    let (rules, facility, schedule) = try_join!(
        service.load_recent::<Rulebook>(&club.club_id),
        service.load_recent::<Facility>(&club.club_id),
        service.load_recent::<Schedule>(day),
    )?;
    let terms =
        Terms { zone: club.time_zone.clone(), rules: rules.state.0, facility: facility.state };
    Ok(terms.find(wish, &schedule.state.live, service.now()).is_ok())
}

async fn book(reaction: &Reaction, request: &PartnerRequest, asked: &BookingOrder) -> Result<()> {
    let directory = Directory::open(reaction).await?;
    let club = directory.club(request.club_id).await?;
    let (terms, (players, objection)) =
        try_join!(desk::terms(reaction, &club), desk::players(&directory, &club, &asked.players))?;
    let order = Order {
        booking_id: asked.booking_id,
        club_id: club.club_id,
        origin: Origin::Request { id: request.partner_request_id, window: request.window },
        wish: Wish::new(asked.within, asked.duration_minutes, players),
        terms,
        objection,
    };
    desk::book(reaction, order).await.map(drop)
}

async fn withdraw(
    reaction: &Reaction,
    request: &PartnerRequest,
    withdrawal: &Withdrawal,
) -> Result<()> {
    let (club_id, at) = (request.club_id, reaction.envelope.time);
    let canceller = match withdrawal.by_player {
        Some(player) => {
            let club = Directory::open(reaction).await?.club(club_id).await?;
            desk::player_cancelling(reaction, &club, player, at).await?
        }
        None => Canceller::Other(withdrawal.reason.clone()),
    };
    let asked = unplaced(withdrawal.booking_id, club_id, vec![request.owner], request.window, at);
    let (day, withdraw) =
        (ClubDay(club_id, withdrawal.date), Command::Withdraw(asked.into(), canceller));
    reaction.part("withdraw").execute::<Schedule>(&day, withdraw).await.map(drop)
}

pub async fn follow_fee(reaction: Reaction, event: FeeEvent) -> Result<()> {
    let fee = event.data();
    let command = match (&event, &fee.reason) {
        (FeeEvent::FeesHeld(_), _) => Command::Confirm(fee.booking_id),
        (FeeEvent::FeesRefused(_), Some(reason)) => Command::Reject(fee.booking_id, reason.clone()),
        _ => return Ok(()),
    };
    reaction.execute::<Schedule>(&ClubDay(fee.club_id, fee.date), command).await.map(drop)
}

pub async fn keep_agendas(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let booking = event.data();
    if booking.court_id.is_none() || matches!(event, ScheduleEvent::SessionReserved(_)) {
        return Ok(());
    }
    let club = Directory::open(&reaction).await?.club(booking.club_id).await?;
    let (booking_id, date) = (booking.booking_id, booking.slot.date);
    let until = booking.slot.ends_at(&club.time_zone);
    let command = match event {
        ScheduleEvent::SessionCreateSucceeded(_) => {
            agenda::Command::Count { booking_id, date, until }
        }
        _ => agenda::Command::Release { booking_id, date, until },
    };
    desk::tell_agendas(&reaction, &booking.players, command).await
}
