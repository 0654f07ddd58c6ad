//! One club's day, crowded with requests that wait for a match and fit nobody.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use deuce_testkit::{Client, Player, day, text};
use serde_json::json;

use crate::{
    api::Api,
    enrol,
    load::{Figures, work_off},
    mint::Mint,
    world::{FORTUNE, club_with_courts, hours},
};

/// Each pair has an hour of the day to itself.
const PAIRS: usize = 24;
const REQUESTS_PER_MEMBER: usize = 5;

pub struct Pool {
    pairs: Vec<[Player; 2]>,
    date: String,
    waiting: usize,
    time_to_fill: Duration,
}

impl Pool {
    pub async fn fill(operator: &Client, mint: &Mint, waiting: usize) -> Result<Self> {
        let (club, date) = (club_with_courts(operator, 4).await, day(7));
        let enrolled = |count| {
            enrol::members(&club, mint, vec![json!({"name": "Ada Example", "level": 5}); count])
        };
        let (crowd, players) =
            (enrolled(waiting.div_ceil(REQUESTS_PER_MEMBER)).await?, enrolled(2 * PAIRS).await?);
        let accounts =
            players.iter().map(|it| json!({"memberId": it.id, "openingBalance": FORTUNE}));
        enrol::wallets(&club, &accounts.collect::<Vec<_>>()).await?;
        enrol::caught_up(operator).await?;

        let start = Instant::now();
        work_off(&operator.url, 0..waiting, async |connection, number| {
            let from = rand::random_range(0..20);
            let mut request = hours(&date, from, from + 5);
            // The windows overlap, so it takes the level to tell that two do not fit.
            (request["autoMatch"], request["minLevel"]) = (true.into(), 9.into());
            let owner = &crowd[number % crowd.len()];
            Api::over(connection)
                .saga(owner, "/partner-requests", request, &["OPEN"])
                .await
                .map(drop)
        })
        .await?;
        enrol::caught_up(operator).await?;
        let pairs = players.as_chunks().0.to_vec();
        Ok(Self { pairs, date, waiting, time_to_fill: start.elapsed() })
    }

    pub fn figures(&self) -> Figures {
        vec![("waiting", self.waiting as f64), ("s to fill", self.time_to_fill.as_secs_f64())]
    }

    /// The cancel frees the hour for the client's next turn.
    pub async fn match_and_cancel(&self, api: &mut Api<'_>, client: usize) -> Result<()> {
        let pair = self
            .pairs
            .get(client)
            .with_context(|| format!("a day has room for {PAIRS} clients"))?;
        let request = api.match_up(pair, hours(&self.date, client, client + 1)).await?;
        let cancel = format!("/bookings/{}/cancel", text(&request["bookingId"]));
        api.saga(&pair[1], &cancel, json!({}), &["CANCELLED"]).await.map(drop)
    }
}
