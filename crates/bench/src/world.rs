//! The made-up clubs that the scenarios play in.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use deuce_testkit::{Client, Club, OPERATOR_EMAIL, PASSWORD, Player, day, window};
use serde_json::{Value, json};

use crate::{audience::Audience, mint::Mint, pool::Pool};

const CLUBS: usize = 8;
const PAIRS_PER_CLUB: usize = 4;
const PRICE_PER_HOUR: i64 = 1200;
pub const FORTUNE: i64 = 10_000_000_000;
/// Open requests are for the days before this one, and bookings for those after.
const FIRST_BOOKED_DAY: usize = 31;
const RUSH_COURTS: usize = 10;

pub struct World {
    pub operator: Client,
    pub mint: Mint,
    pub clubs: Vec<Club>,
    /// Clubmates in twos.
    pub pairs: Vec<[Player; 2]>,
    pub rush: Option<Rush>,
    pub pool: Option<Pool>,
    pub audience: Option<Audience>,
    signed_in: Instant,
    days: Vec<String>,
    windows: Vec<Value>,
    hours_handed_out: Cell<usize>,
}

/// One club in which everybody wants the same evening.
pub struct Rush {
    club: Club,
    pub players: Vec<Player>,
    pub days_ahead: i32,
}

impl World {
    pub async fn found(operator: Client, mint: Mint) -> Self {
        let (signed_in, mut clubs, mut pairs) = (Instant::now(), vec![], vec![]);
        for _ in 0..CLUBS {
            let club = club_with_courts(&operator, PAIRS_PER_CLUB).await;
            for _ in 0..PAIRS_PER_CLUB {
                pairs.push([wealthy_player(&club).await, wealthy_player(&club).await]);
            }
            clubs.push(club);
        }
        let days: Vec<_> = (0..3650).map(day).collect();
        let windows = days[1..FIRST_BOOKED_DAY]
            .iter()
            .flat_map(|date| (7..20).map(|start| hours(date, start, start + 3)));
        Self {
            operator,
            mint,
            clubs,
            pairs,
            rush: None,
            pool: None,
            audience: None,
            signed_in,
            windows: windows.collect(),
            days,
            hours_handed_out: Cell::new(0),
        }
    }

    /// A long run outlasts an access token.
    pub async fn keep_signed_in(&mut self) {
        if self.signed_in.elapsed() < Duration::from_secs(600) {
            return;
        }
        self.signed_in = Instant::now();
        self.operator = self.operator.signed_in(OPERATOR_EMAIL, PASSWORD).await;
        self.rush = None;
        for player in self.pairs.iter_mut().flatten() {
            player.client = player.signed_in(&player.email, PASSWORD).await;
        }
    }

    pub fn random_pair(&self) -> &[Player; 2] {
        &self.pairs[rand::random_range(0..self.pairs.len())]
    }

    pub fn first_booked_day(&self) -> &str {
        &self.days[FIRST_BOOKED_DAY]
    }

    pub fn random_window(&self) -> &Value {
        &self.windows[rand::random_range(0..self.windows.len())]
    }

    /// A pair, and an hour in which both they and a court of their club are free.
    pub fn free_hour(&self) -> (&[Player; 2], Value) {
        let count = self.hours_handed_out.replace(self.hours_handed_out.get() + 1);
        let (pair, turn) = (count % self.pairs.len(), count / self.pairs.len());
        let start = 6 + turn % 18;
        (&self.pairs[pair], hours(&self.days[FIRST_BOOKED_DAY + turn / 18], start, start + 1))
    }

    /// Makes sure of enough members, and opens another day.
    pub async fn prepare_rush(&mut self, members: usize) {
        if self.rush.is_none() {
            self.rush = Some(Rush {
                club: club_with_courts(&self.operator, RUSH_COURTS).await,
                players: vec![],
                days_ahead: 0,
            });
        }
        let Some(rush) = &mut self.rush else { return };
        while rush.players.len() < members {
            rush.players.push(wealthy_player(&rush.club).await);
        }
        rush.days_ahead += 1;
    }
}

pub fn hours(date: &str, start: usize, end: usize) -> Value {
    window(date, &format!("{start:02}:00"), &format!("{end:02}:00"))
}

pub async fn club_with_courts(operator: &Client, courts: usize) -> Club {
    let club = Club::found(operator).await;
    operator.put(club.path("/rules"), json!({"advanceDays": 3650})).await.expect(200);
    for _ in 0..courts {
        club.court(PRICE_PER_HOUR).await;
    }
    club
}

async fn wealthy_player(club: &Club) -> Player {
    let player = club.player_with(json!({"level": 5})).await;
    club.credit(&player, FORTUNE).await;
    player
}
