use std::{collections::BTreeMap, time::Duration};

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;
use serde_json::{Value, json};

use super::{MEMBERS_PER_CLUB, Made, Member, Transport, WorkClub, Workload};
use crate::{text, window};

/// Commands aim at this many of a club's latest requests or bookings, so that they race.
const LATEST: usize = 6;

impl<T: Transport> Workload<T> {
    pub(super) async fn send_a_random_command(&self, dice: &mut StdRng) {
        let club = self.clubs.choose(dice).expect("there is a club");
        let owner = dice.random_range(0..MEMBERS_PER_CLUB);
        let other = (owner + dice.random_range(1..MEMBERS_PER_CLUB)) % MEMBERS_PER_CLUB;
        let (member, clubmate) = (&club.members[owner], &club.members[other]);
        let request = recent(&self.books.borrow().requests, club, dice);
        let booking = recent(&self.books.borrow().bookings, club, dice);

        match (dice.random_range(0..100), request, booking) {
            (0..18, Some(request), _) => {
                self.post(member, &format!("/partner-requests/{}/accept", request.id), json!({}))
                    .await;
            }
            (18..22, Some(request), _) => {
                let (path, times) =
                    (format!("/partner-requests/{}", request.id), self.times(dice, 3));
                self.call(&club.members[request.owner].caller, Method::PATCH, &path, times)
                    .await
                    .ok();
            }
            (22..32, Some(request), _) => self.cancel(club, "/partner-requests", request).await,
            (32..40, _, Some(booking)) => self.cancel(club, "/bookings", booking).await,
            (40..54, ..) => {
                let mut wish = self.times(dice, 1);
                wish["players"] = json!([clubmate.id]);
                if dice.random_bool(0.2) {
                    self.post(member, "/waiting-list", wish).await;
                } else if let Some(booking) = self.post(member, "/bookings", wish).await {
                    let made = Made { id: text(&booking["bookingId"]), owner };
                    self.books.borrow_mut().bookings.entry(club.id.clone()).or_default().push(made);
                }
            }
            (54..64, ..) => {
                let transfer = json!({"to": clubmate.id, "amount": dice.random_range(1..2500)});
                if let Some(transfer) = self.post(member, "/transfers", transfer).await {
                    self.books.borrow_mut().transfers.push(text(&transfer["transferId"]));
                }
            }
            (64..68, ..) => self.pay(member, dice.random_range(1..1000)).await,
            (68..72, ..) => self.pay(member, -dice.random_range(1..1500)).await,
            (72..74, ..) => {
                self.administer(Method::POST, &format!("/members/{}/lock", member.id), json!({}))
                    .await;
                tokio::time::sleep(Duration::from_millis(dice.random_range(0..100))).await;
                self.administer(Method::POST, &format!("/members/{}/unlock", member.id), json!({}))
                    .await;
            }
            _ => {
                let mut offer = self.times(dice, 3);
                offer["autoMatch"] = dice.random_bool(0.3).into();
                offer["players"] = if dice.random_bool(0.1) { 4 } else { 2 }.into();
                if let Some(request) = self.post(member, "/partner-requests", offer).await {
                    let made = Made { id: text(&request["partnerRequestId"]), owner };
                    self.books.borrow_mut().requests.entry(club.id.clone()).or_default().push(made);
                }
            }
        }
    }

    /// A credit, or with a negative amount a debit.
    pub(super) async fn pay(&self, member: &Member, amount: i64) {
        let path =
            format!("/wallets/{}/{}", member.id, if amount > 0 { "credits" } else { "debits" });
        if self
            .call(&self.operator, Method::POST, &path, json!({"amount": amount.abs()}))
            .await
            .is_ok()
        {
            *self.books.borrow_mut().paid_in.entry(member.id.clone()).or_default() += amount;
        }
    }

    async fn cancel(&self, club: &WorkClub, collection: &str, made: Made) {
        let path = format!("{collection}/{}/cancel", made.id);
        if self.post(&club.members[made.owner], &path, json!({})).await.is_some() {
            self.books.borrow_mut().cancelled.push(made.id);
        }
    }

    async fn post(&self, member: &Member, path: &str, body: Value) -> Option<Value> {
        self.call(&member.caller, Method::POST, path, body).await.ok()
    }

    fn times(&self, dice: &mut StdRng, most_hours: u32) -> Value {
        let start = dice.random_range(32..40);
        let end = start + 2 * dice.random_range(1..=most_hours);
        let time = |half_hours: u32| format!("{:02}:{:02}", half_hours / 2, half_hours % 2 * 30);
        window(self.days.choose(dice).expect("there is a day"), &time(start), &time(end))
    }
}

fn recent(made: &BTreeMap<String, Vec<Made>>, club: &WorkClub, dice: &mut StdRng) -> Option<Made> {
    let all = made.get(&club.id)?;
    all[all.len().saturating_sub(LATEST)..].choose(dice).cloned()
}
