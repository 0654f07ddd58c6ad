//! What can only go wrong on the cluster backend.

use std::process::Command;

use deuce_runtime::Clock;
use deuce_testkit::{cluster_flags, flag, free_port};
use redis::Commands;
use tempfile::TempDir;

use super::*;
use crate::app::{App, binary, run};

#[test]
fn a_booking_whose_fee_is_never_answered_is_rejected_and_costs_nothing() {
    let (folder, clock, storage) = (TempDir::new().unwrap(), Clock::default(), cluster_flags());
    let keys = format!("--keys-dir={}", folder.path().join("keys").display());
    assert!(
        Command::new(binary()).args(["keys", "create", &keys]).output().unwrap().status.success()
    );
    let start = |arguments: &[&str]| {
        let arguments = arguments.iter().map(|argument| argument.to_string());
        let flags = arguments.chain(storage.clone()).chain([keys.clone()]).collect();
        App::start_in(TempDir::new().unwrap(), flags, clock.clone())
    };
    run(async {
        let whole = start(&[]).await;
        let club = whole.club().await;
        club.court(600).await;
        let [ada] = players(&club).await;
        drop(whole);

        let without_wallet = {
            let mut services = deuce::services::names();
            services.retain(|service| *service != "wallet");
            let wallet = format!("--upstream=wallet=http://127.0.0.1:{}", free_port());
            start(&[&services[..], &["gateway", &wallet]].concat()).await
        };
        let caller = ada.at(&without_wallet.operator.url);
        let booking = caller.post("/bookings", hour(18)).await.expect(201);
        assert_eq!(booking["state"], "PENDING");
        clock.set(clock.now() + std::time::Duration::from_secs(30));
        caller.until(path_of(&booking), "reason", "timed_out").await;

        let whole = start(&[]).await;
        let club = Club { operator: whole.operator.clone(), ..club };
        let ada = Player { client: ada.at(&whole.operator.url), ..ada };
        booked(&ada, window(&day(2), "18:00", "18:30")).await;
        expect_balance(&club, &ada, 700).await;
    });
}

#[test]
fn old_locks_and_closures_that_are_delivered_again_spare_later_bookings() {
    run(async {
        let flags = cluster_flags();
        let app = App::start_in(TempDir::new().unwrap(), flags.clone(), Clock::default()).await;
        let (club, operator) = (app.club().await, &app.operator);
        club.court(0).await;
        let [ada, ben] = players(&club).await;
        for subject in [format!("/members/{}", ada.id), club.path("")] {
            operator.act(format!("{subject}/lock")).await.expect(200);
            operator.act(format!("{subject}/unlock")).await.expect(200);
        }
        let close =
            |from| operator.post(club.path("/blocks"), json!({"kind": "closure", "from": from}));
        let closure = text(&close(day(2)).await.expect(201)["blockId"]);
        operator.delete(club.path(&format!("/blocks/{closure}"))).await.expect(204);
        let spared = booked(&ada, hour(18)).await;
        let (locked, closed) =
            (booked(&ben, hour(9)).await, booked(&ada, window(&day(3), "09:00", "10:00")).await);

        let mut redis = redis::Client::open(flag(&flags, "--redis-url")).unwrap();
        let keys: Vec<String> = redis.keys(format!("{}:*", flag(&flags, "--namespace"))).unwrap();
        assert!(redis.del::<_, usize>(keys).unwrap() > 0);

        // New events come after the old ones, so their effects show that those were handled.
        let is_back = || async { (operator.get(&spared).await.status == 200).then_some(()) };
        eventually("the streams are refilled", is_back).await;
        operator.act(format!("/members/{}/lock", ben.id)).await.expect(200);
        close(day(3)).await.expect(201);
        operator.until(locked, "state", "CANCELLED").await;
        operator.until(closed, "state", "CANCELLED").await;
        assert_eq!(verdict(&operator.get(spared).await.expect(200)), "CONFIRMED");
    });
}
