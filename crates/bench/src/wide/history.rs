//! A federation's requests. The API takes none for a day that is over, so they are for the year to
//! come, and most have ended: of ten, six are refused because the courts are closed, which is the
//! cheapest way to end, two are withdrawn, one is accepted and paid for, and one stays open.

use std::{cell::RefCell, collections::BTreeMap};

use anyhow::{Result, ensure};
use deuce_testkit::{day, text};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use super::{
    SMALL,
    federation::{Federation, MemberClub},
};
use crate::{
    api::{Api, request_path},
    load::work_off,
    world::hours,
};

pub const DAYS: i32 = 365;
const FAILED_CALL: &str = "a failed call";

/// Calls `note` after each tenth, and counts the states in which the requests were last seen.
pub async fn write(
    federation: &Federation,
    requests: usize,
    seed: u64,
    note: impl Fn(&str),
) -> Result<BTreeMap<String, usize>> {
    let days: Vec<_> = (1..=DAYS).map(day).collect();
    // A club is there once for each member, so that larger clubs are busier.
    let others = federation.clubs[1..].iter();
    let others: Vec<_> = others.flat_map(|club| club.members.iter().map(move |_| club)).collect();
    let (stride, outcomes) = (requests / SMALL.requests, RefCell::new(BTreeMap::new()));
    let seeded = |number: usize| StdRng::seed_from_u64(seed.rotate_left(32) ^ number as u64);

    for tenth in 1..=10 {
        let jobs = requests * (tenth - 1) / 10..requests * tenth / 10;
        let done = jobs.end;
        work_off(&federation.top.operator.url, jobs, async |connection, number| {
            // The club of 50 gets the same requests at every scale, spread among the others'.
            let (club, random) = if number % stride == 0 && number / stride < SMALL.requests {
                (&federation.clubs[0], seeded(number / stride))
            } else {
                let mut random = seeded(SMALL.requests + number);
                (others[random.random_range(0..others.len())], random)
            };
            // A member's booking can end their other request just before somebody acts on it.
            let outcome = request(Api::over(connection), club, &days, random).await;
            let outcome = outcome.inspect_err(|error| eprintln!("{error:#}"));
            let mut outcomes = outcomes.borrow_mut();
            *outcomes.entry(outcome.unwrap_or_else(|_| FAILED_CALL.to_owned())).or_default() += 1;
            ensure!(
                outcomes.get(FAILED_CALL) <= Some(&(20 + requests / 1000)),
                "too many calls fail"
            );
            Ok(())
        })
        .await?;
        note(&format!("{done} requests"));
    }
    Ok(outcomes.into_inner())
}

async fn request(
    mut api: Api<'_>,
    club: &MemberClub,
    days: &[String],
    mut random: StdRng,
) -> Result<String> {
    let mut early_one_of = |count: usize| (random.random::<f64>().powi(2) * count as f64) as usize;
    let (members, size) = (&club.members, club.members.len());
    let (owner, date) = (early_one_of(size), &days[early_one_of(days.len())]);
    let (owner, partner) = (&members[owner], &members[(owner + 1 + early_one_of(size - 1)) % size]);
    let (fate, start) = (random.random_range(0..10), random.random_range(7..20));
    let window = if fate < 6 { hours(date, 4, 6) } else { hours(date, start, start + 3) };

    let mut request = api.post(owner, "/partner-requests", window).await?;
    if request["state"] == "OPEN" && fate < 9 {
        let (caller, action) = if fate < 8 { (owner, "/cancel") } else { (partner, "/accept") };
        request = api.post(caller, &request_path(&request, action), json!({})).await?;
    }
    Ok(text(&request["state"]))
}
