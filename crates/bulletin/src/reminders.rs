use std::{
    collections::HashMap,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use deuce_contracts::{Zone, court::Booking};
use deuce_runtime::{Context, Result, Service};
use futures::future::try_join_all;

use crate::{
    domain::reminder::{self, LEAD, Reminder},
    queries,
};

/// Games start on whole minutes, so one look a minute finds each in time.
#[derive(Default)]
struct LastMinuteDone(AtomicI64);

pub async fn remind_players(service: Service) -> Result<()> {
    let (now, last) = (service.now(), service.local::<LastMinuteDone>());
    let minute = now.as_second() / 60;
    if last.0.load(Relaxed) == minute {
        return Ok(());
    }
    let reads = service.read().await?;
    let zones = queries::zones_of_clubs(&reads).await?;
    let distinct: HashMap<String, &Zone> = zones.values().map(|it| (it.to_string(), it)).collect();
    for zone in distinct.into_values() {
        let games = queries::games_to_remind_of(&reads, zone, now, now + LEAD).await?;
        let is_due = |game: &Booking| {
            zones.get(&game.club_id) == Some(zone) && reminder::is_due(game, zone, now)
        };
        let reminders = games.into_iter().filter(is_due).map(|game| remind(&service, game, zone));
        try_join_all(reminders).await?;
    }
    last.0.store(minute, Relaxed);
    Ok(())
}

async fn remind(service: &Service, game: Booking, zone: &Zone) -> Result<()> {
    let id = game.booking_id;
    Context::new(service).create::<Reminder>(&id, (game, zone.clone())).await.map(drop)
}
