//! A deployment in which every kind of saga has run, and a load to put on it.

use deuce_testkit::{Client, Club, Player, Processes, day, eventually, text};
use futures::future::join_all;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::deuce;
use crate::app::{Backend, binary};

const MOST_ROUNDS_OF_LOAD: i32 = 300;

pub struct Season {
    pub deployment: Processes,
    pub club: Club,
    pub ann: Player,
    pub bob: Player,
    /// The id of a member who has left.
    pub erased: String,
}

fn game(days_ahead: i32, hour: i32, partner: &Player) -> Value {
    let [start, end] = [hour, hour + 1].map(|hour| format!("{hour:02}:00"));
    json!({"date": day(days_ahead), "startTime": start, "endTime": end, "players": [partner.id]})
}

impl Season {
    pub async fn play(backend: Backend) -> Self {
        let deployment = Processes::single(binary(), backend.flags()).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(1200).await;
        let [ann, bob, poor] = [club.player().await, club.player().await, club.player().await];
        club.credit(&ann, 1_000_000).await;
        club.credit(&bob, 1_000_000).await;

        let book = async |hour, partner, state| {
            let booking = ann.post("/bookings", game(2, hour, partner)).wait().await.expect(201);
            assert_eq!(booking["state"], state);
            format!("/bookings/{}", text(&booking["bookingId"]))
        };
        book(8, &bob, "CONFIRMED").await;
        ann.act(book(9, &bob, "CONFIRMED").await + "/cancel").wait().await.expect(200);
        book(10, &poor, "REJECTED").await;
        ann.post("/transfers", json!({"to": bob.id, "amount": 250})).wait().await.expect(201);
        let window = deuce_testkit::window(&day(2), "18:00", "19:00");
        let request = ann.post("/partner-requests", window).wait().await.expect(201);
        let accept = format!("/partner-requests/{}/accept", text(&request["partnerRequestId"]));
        assert_eq!(bob.act(accept).wait().await.expect(200)["state"], "ACCEPTED");
        club.operator.delete(format!("/members/{}", poor.id)).await.expect(204);

        settle(&deployment).await;
        Self { deployment, club, ann, bob, erased: poor.id }
    }

    pub fn flags(&self) -> &[String] {
        &self.deployment.storage_flags
    }

    /// Books, cancels, pays, enrols, renames and erases for as long as the work takes.
    pub async fn under_load<T>(&self, work: impl Future<Output = T>) -> T {
        let done = CancellationToken::new();
        let worker = async |hour| {
            for round in (0..MOST_ROUNDS_OF_LOAD).take_while(|_| !done.is_cancelled()) {
                self.round(hour, round).await;
            }
        };
        let work = async {
            let _when_over = done.drop_guard_ref();
            work.await
        };
        tokio::join!(join_all((8..10).map(worker)), work).1
    }

    /// A busy machine may answer 503, which ends the round.
    async fn round(&self, hour: i32, round: i32) -> Option<()> {
        let Self { club, ann, bob, .. } = self;
        let manager: &Client = &club.operator;
        let booking = ann.post("/bookings", game(3 + round % 50, hour, bob)).await.body;
        bob.post("/transfers", json!({"to": ann.id, "amount": 1})).await;
        let member = manager.post(club.path("/members"), json!({"name": "Cy Example"})).await.body;
        let member = format!("/members/{}", member["memberId"].as_str()?);
        manager.patch(&member, json!({"name": "Di Example"})).await;
        if round % 2 == 0 {
            ann.act(format!("/bookings/{}/cancel", booking["bookingId"].as_str()?)).await;
            manager.delete(&member).await;
        }
        Some(())
    }
}

/// Waits until the audit passes with no allowance for sagas that are under way.
pub async fn settle(deployment: &Processes) {
    let audit = || async {
        let ran = deuce(&["audit", "--stuck-after=0"], &deployment.storage_flags).await;
        println!("{}", ran.printed);
        ran.succeeded.then_some(())
    };
    eventually("the audit passes", audit).await;
}
