//! What one operation of each scenario is. Each checks its answers, so a failure is never counted.

use std::{fmt, time::Duration};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use deuce_testkit::{PASSWORD, day, text};
use serde_json::json;
use uuid::Uuid;

use crate::{
    api::{Api, request_path},
    audience::Audience,
    connection::Connection,
    import::{self, MemberList},
    load::{Figures, Timings, drive},
    pool::Pool,
    world::{World, hours},
};

const CLIENTS_SIGNING_IN: usize = 64;

#[derive(Args)]
pub struct Sizes {
    /// How many requests wait in `crowded-match`
    #[arg(long, default_value_t = 10_000)]
    pool: usize,
    /// How many streams are open in `post-beside-subscribers`
    #[arg(long, default_value_t = 5_000)]
    subscribers: usize,
    /// How many members `import-federation` brings
    #[arg(long, default_value_t = 100_000)]
    import_rows: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// Post a request, and wait until it is OPEN
    Post,
    /// The same with an Idempotency-Key
    PostWithKey,
    /// Post alone, and then while 64 more clients sign in
    PostBesideLogins,
    /// Post alone, and then while every member, in clubs of 100, follows the events
    PostBesideSubscribers,
    /// Post, then accept, with a fee split between two wallets
    Accept,
    /// Two members post with autoMatch, and are matched, booked and charged
    AutoMatch,
    /// The same and a cancel, on a day of one club on which other requests wait that fit nobody
    CrowdedMatch,
    /// Book a court directly for two, with fees
    Book,
    /// Book, then cancel with a refund
    Cancel,
    /// Every client is another member, and all want one evening's ten courts at once
    Rush,
    /// Credit one wallet
    HotWallet,
    /// Transfer to a clubmate
    Transfer,
    /// Add a member without a password
    AddMember,
    /// Sign in
    Login,
    /// Read the first 100 open requests of a club
    Board,
    /// Read a day's schedule
    Schedule,
    /// Read the latest 100 lines of a statement
    Statement,
    /// Import a list of 600 members with balances into a new club
    ImportClub,
    /// The same with 100,000, on a fresh server, while one client goes on with ordinary calls
    ImportFederation,
}

impl Scenario {
    pub fn clients(self) -> &'static [usize] {
        match self {
            Self::Rush => &[500],
            Self::HotWallet => &[1, 64],
            Self::Login
            | Self::CrowdedMatch
            | Self::PostBesideLogins
            | Self::PostBesideSubscribers => &[1, 16],
            Self::ImportClub | Self::ImportFederation => &[1],
            _ => &[1, 256],
        }
    }

    pub fn is_one_burst(self) -> bool {
        matches!(self, Self::Rush | Self::ImportClub | Self::ImportFederation)
    }

    /// Its round does more than the operations that it counts, so their CPU time is not known.
    pub fn has_a_baseline(self) -> bool {
        matches!(
            self,
            Self::PostBesideLogins | Self::PostBesideSubscribers | Self::ImportFederation
        )
    }

    pub async fn prepare(self, world: &mut World, clients: usize, sizes: &Sizes) -> Result<()> {
        world.keep_signed_in().await;
        match self {
            Self::Rush => world.prepare_rush(clients).await,
            Self::CrowdedMatch if world.pool.is_none() => {
                world.pool = Some(Pool::fill(&world.operator, &world.mint, sizes.pool).await?);
            }
            Self::PostBesideSubscribers if world.audience.is_none() => {
                let audience = Audience::enrol(&world.operator, &world.mint, sizes.subscribers);
                world.audience = Some(audience.await?);
            }
            _ => {}
        }
        Ok(())
    }

    pub async fn round(
        self,
        world: &World,
        clients: usize,
        length: Duration,
        sizes: &Sizes,
    ) -> Result<(Timings, Figures)> {
        let repeat = async |scenario: Self, clients, length| {
            drive(&world.operator.url, clients, length, async |connection, client| {
                scenario.run(world, connection, client).await
            })
            .await
        };
        match self {
            Self::PostBesideLogins => {
                let alone = repeat(Self::Post, clients, length).await?;
                let (logins, posts) = tokio::try_join!(
                    repeat(Self::Login, CLIENTS_SIGNING_IN, length),
                    repeat(Self::Post, clients, length),
                )?;
                let mut figures = alone.as_baseline();
                figures.push(("logins a second", logins.per_second()));
                Ok((posts, figures))
            }
            Self::PostBesideSubscribers => {
                let audience = world.audience.as_ref().context("nobody is there to subscribe")?;
                audience.round(clients, length).await
            }
            Self::ImportFederation => import::beside_other_calls(world, sizes.import_rows).await,
            Self::CrowdedMatch => {
                let figures = world.pool.iter().flat_map(Pool::figures).collect();
                Ok((repeat(self, clients, length).await?, figures))
            }
            _ if self.is_one_burst() => Ok((repeat(self, clients, Duration::ZERO).await?, vec![])),
            _ => Ok((repeat(self, clients, length).await?, vec![])),
        }
    }

    pub async fn run(
        self,
        world: &World,
        connection: &mut Connection,
        client: usize,
    ) -> Result<()> {
        let mut api = Api::over(connection);
        api.key = (self == Self::PostWithKey).then(|| Uuid::new_v4().to_string());
        let [anyone, clubmate] = world.random_pair();
        match self {
            Self::Post | Self::PostWithKey => {
                api.open_request(anyone, world.random_window()).await?;
            }
            Self::Accept => {
                let ([owner, partner], hour) = world.free_hour();
                let request = api.saga(owner, "/partner-requests", hour, &["OPEN"]).await?;
                let accept = request_path(&request, "/accept");
                api.saga(partner, &accept, json!({}), &["ACCEPTED"]).await?;
            }
            Self::AutoMatch => {
                let (pair, hour) = world.free_hour();
                api.match_up(pair, hour).await?;
            }
            Self::CrowdedMatch => {
                let pool = world.pool.as_ref().context("the pool is not prepared")?;
                pool.match_and_cancel(&mut api, client).await?;
            }
            Self::Book | Self::Cancel => {
                let ([owner, partner], mut hour) = world.free_hour();
                hour["players"] = json!([partner.id]);
                let booking = api.saga(owner, "/bookings", hour, &["CONFIRMED"]).await?;
                if self == Self::Cancel {
                    let cancel = format!("/bookings/{}/cancel", text(&booking["bookingId"]));
                    api.saga(partner, &cancel, json!({}), &["CANCELLED"]).await?;
                }
            }
            Self::Rush => {
                let rush = world.rush.as_ref().context("the rush is not prepared")?;
                let hour = hours(&day(rush.days_ahead), 17 + client % 5, 18 + client % 5);
                api.saga(&rush.players[client], "/bookings", hour, &["CONFIRMED", "REJECTED"])
                    .await?;
            }
            Self::HotWallet => {
                api.post(
                    &world.operator,
                    &format!("/wallets/{}/credits", world.pairs[0][0].id),
                    json!({"amount": 1}),
                )
                .await?;
            }
            Self::Transfer => {
                api.saga(
                    anyone,
                    "/transfers",
                    json!({"to": clubmate.id, "amount": 1}),
                    &["COMPLETED"],
                )
                .await?;
            }
            Self::AddMember => {
                let number = Uuid::new_v4();
                let member = json!({"name": format!("Member {number}"), "memberNumber": number});
                api.saga(
                    &world.operator,
                    &world.clubs[client % world.clubs.len()].path("/members"),
                    member,
                    &["ACTIVE"],
                )
                .await?;
            }
            Self::Board => api.get(anyone, "/partner-requests?state=OPEN").await?,
            Self::Schedule => {
                let path =
                    world.clubs[0].path(&format!("/schedule?date={}", world.first_booked_day()));
                api.get(&world.pairs[0][0], &path).await?;
            }
            Self::Statement => api.get(anyone, &format!("/wallets/{}/entries", anyone.id)).await?,
            Self::ImportClub => MemberList::new(&world.operator, 600).await.import().await?,
            Self::ImportFederation | Self::PostBesideLogins | Self::PostBesideSubscribers => {
                bail!("{self} is a whole round, not one operation")
            }
            Self::Login => {
                api.post(
                    anyone,
                    "/auth/login",
                    json!({"login": anyone.email, "password": PASSWORD}),
                )
                .await?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().unwrap_or_default().get_name())
    }
}
