//! What one operation of each scenario is. Each checks its answers, so a failure is never counted.

use std::fmt;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use clap::ValueEnum;
use deuce_testkit::{Client, PASSWORD, day, text};
use hyper::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    connection::Connection,
    import,
    world::{World, hours},
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Scenario {
    /// Post a request, and wait until it is OPEN
    Post,
    /// The same with an Idempotency-Key
    PostWithKey,
    /// Post, then accept, with a fee split between two wallets
    Accept,
    /// Two members post with autoMatch, and are matched, booked and charged
    AutoMatch,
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
    /// The same with 100,000
    ImportFederation,
}

impl Scenario {
    pub fn clients(self) -> &'static [usize] {
        match self {
            Self::Rush => &[500],
            Self::HotWallet => &[1, 64],
            Self::Login => &[1, 16],
            Self::ImportClub | Self::ImportFederation => &[1],
            _ => &[1, 256],
        }
    }

    pub fn is_one_burst(self) -> bool {
        matches!(self, Self::Rush | Self::ImportClub | Self::ImportFederation)
    }

    pub async fn prepare(self, world: &mut World, clients: usize) {
        world.keep_signed_in().await;
        if self == Self::Rush {
            world.prepare_rush(clients).await;
        }
    }

    pub async fn run(
        self,
        world: &World,
        connection: &mut Connection,
        client: usize,
    ) -> Result<()> {
        let mut api = Api {
            connection,
            key: (self == Self::PostWithKey).then(|| Uuid::new_v4().to_string()),
        };
        let [anyone, clubmate] = world.random_pair();
        match self {
            Self::Post | Self::PostWithKey => {
                api.saga(anyone, "/partner-requests", world.random_window(), &["OPEN"]).await?;
            }
            Self::Accept => {
                let ([owner, partner], hour) = world.free_hour();
                let request = api.saga(owner, "/partner-requests", hour, &["OPEN"]).await?;
                let accept =
                    format!("/partner-requests/{}/accept", text(&request["partnerRequestId"]));
                api.saga(partner, &accept, json!({}), &["ACCEPTED"]).await?;
            }
            Self::AutoMatch => {
                let (pair, mut hour) = world.free_hour();
                hour["autoMatch"] = true.into();
                let mut request = Value::Null;
                for player in pair {
                    request = api
                        .saga(
                            player,
                            "/partner-requests",
                            hour.clone(),
                            &["OPEN", "ACCEPT_PENDING", "ACCEPTED"],
                        )
                        .await?;
                }
                api.until_accepted(&pair[1], request).await?;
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
            Self::ImportClub => import::member_list(&world.operator, 600).await?,
            Self::ImportFederation => import::member_list(&world.operator, 100_000).await?,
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

struct Api<'a> {
    connection: &'a mut Connection,
    key: Option<String>,
}

impl Api<'_> {
    async fn send(
        &mut self,
        caller: &Client,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Bytes> {
        let bearer = format!("Bearer {}", caller.token.as_deref().unwrap_or_default());
        let key = self.key.as_deref().map(|key| ("idempotency-key", key));
        let headers: Vec<_> = [("authorization", &*bearer)].into_iter().chain(key).collect();
        self.connection.send(method, &format!("/api/v1{path}"), &headers, body).await
    }

    async fn call(
        &mut self,
        caller: &Client,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(caller, method, path, body).await?)?)
    }

    /// Does not parse the answer, which would cost the client more than the server.
    async fn get(&mut self, caller: &Client, path: &str) -> Result<()> {
        self.send(caller, Method::GET, path, None).await.map(drop)
    }

    async fn post(&mut self, caller: &Client, path: &str, body: Value) -> Result<Value> {
        self.call(caller, Method::POST, path, Some(body)).await
    }

    async fn saga(
        &mut self,
        caller: &Client,
        path: &str,
        body: Value,
        ends: &[&str],
    ) -> Result<Value> {
        let answer = self.post(caller, path, body).await?;
        ensure!(
            ends.iter().any(|state| answer["state"] == *state),
            "{path} did not end {ends:?}: {answer}"
        );
        Ok(answer)
    }

    async fn until_accepted(&mut self, caller: &Client, mut request: Value) -> Result<()> {
        let path = format!("/partner-requests/{}", text(&request["partnerRequestId"]));
        for pause in 0..200 {
            if request["state"] == "ACCEPTED" {
                return Ok(());
            }
            tokio::time::sleep(std::time::Duration::from_millis(pause)).await;
            request = self.call(caller, Method::GET, &path, None).await?;
        }
        anyhow::bail!("a request was never matched: {request}")
    }
}
