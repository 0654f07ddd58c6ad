//! The real services, two replicas of each, on one thread and in virtual time. A seed decides the
//! commands, which events come late, early or twice, and between which two steps a replica dies.
//! Tokio picks the order in which it wakes tasks, so a failing seed may need several runs.
//!
//! `SIMULATION_SEEDS=100..2000 scripts/test --test it simulation` runs it for longer.

mod bus;
mod fate;
mod ports;
mod replicas;

use std::{ops::Range, sync::Arc, time::Duration};

use bus::Network;
use deuce_audit::Audit;
use deuce_backends::Embedded;
use deuce_runtime::Clock;
use deuce_testkit::workload::{Tally, Workload};
use fate::Fate;
use jiff::{SignedDuration, Timestamp};
use replicas::Replicas;
use tokio::time::{Instant, sleep};

const COMMANDS: u64 = 200;
/// Longer than the longest delay plus the longest deadline.
const CALM: Duration = Duration::from_secs(150);

#[test]
fn the_promises_hold_whatever_the_order_and_wherever_a_replica_dies() {
    let (mut crashes, mut seen) = (0, std::collections::BTreeSet::new());
    for seed in seeds() {
        let run = std::panic::catch_unwind(|| simulate(seed));
        let run = run
            .unwrap_or_else(|_| panic!("repeat this with SIMULATION_SEEDS={seed}..{}", seed + 1));
        crashes += run.crashes;
        seen.extend(run.events);
    }
    println!("seeds {:?}: {crashes} crashes, and the events {seen:?}", seeds());
    assert!(
        crashes > 0 && ["RequestAccepted", "FeeCaptured"].iter().all(|name| seen.contains(*name))
    );
}

fn seeds() -> Range<u64> {
    let given = std::env::var("SIMULATION_SEEDS").unwrap_or("1..3".to_owned());
    let (first, end) = given.split_once("..").expect("SIMULATION_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

struct Run {
    crashes: usize,
    events: Vec<String>,
}

fn virtual_now() -> Timestamp {
    thread_local!(static START: Instant = Instant::now());
    "2027-03-01T08:00:00Z".parse::<Timestamp>().unwrap() + START.with(Instant::elapsed)
}

/// On a thread of its own, which has a virtual time of its own.
fn simulate(seed: u64) -> Run {
    let simulation = move || {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(play(seed))
    };
    std::thread::spawn(simulation).join().expect("the simulation should pass")
}

async fn play(seed: u64) -> Run {
    let (folder, fate) = (tempfile::tempdir().unwrap(), Fate::new(seed));
    let backend =
        ports::in_no_time(Embedded::open(folder.path(), &deuce::services::names())).unwrap();
    let (network, clock) = (
        Arc::new(Network::new(fate.clone(), &deuce::services::names())),
        Clock::running_with(virtual_now),
    );
    let replicas = Replicas::start(&backend, &network, &fate, &clock).await;
    let days = vec!["2027-03-02".to_owned(), "2027-03-03".to_owned()];
    let workload =
        Workload::set_up(replicas, deuce_member::FIRST_OPERATOR.to_string(), 2, days).await;

    fate.set_stormy(true);
    let set_up = workload.acknowledged();
    for round in 1..=2 {
        let go_on = || workload.acknowledged() < set_up + COMMANDS * round / 2;
        workload.run(seed * 2 + round, 8, Duration::from_millis(fate.pick(1..400)), go_on).await;
        // As after Redis was flushed.
        network.publish_everything_again();
    }
    sleep(Duration::from_secs(5)).await;
    fate.set_stormy(false);
    sleep(CALM).await;

    assert_eq!(workload.tally().await, Tally::default());
    let audit = Audit { saga_patience: SignedDuration::ZERO, ..Audit::default() };
    audit.clock.set(clock.now());
    let report = ports::in_no_time(audit.run(
        &backend,
        &replicas::SERVICES.map(|blueprint| blueprint()),
        &|_| (),
    ))
    .unwrap();
    assert!(report.holds(), "{report}");
    workload.transport.assert_no_dead_letters().await;
    Run {
        crashes: workload.transport.crashes(),
        events: network.everything().iter().map(|event| event.name.to_string()).collect(),
    }
}
