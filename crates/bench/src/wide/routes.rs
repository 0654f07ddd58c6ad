//! Runs the probes in three clubs, in turn, and compares them.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use deuce_testkit::{PASSWORD, ZONE, day};
use reqwest::redirect::Policy;
use uuid::Uuid;

use super::{
    Set,
    browser::Browser,
    federation::MemberClub,
    history,
    probe::{Names, Probe, Timed},
};
use crate::{enrol, load::Timings};

const TOLERATED_RATIO: f64 = 2.0;
const TIMEOUT: Duration = Duration::from_secs(60);
/// For the reactions to a write, which would otherwise slow the next call down.
const PAUSE_AFTER_WRITE: Duration = Duration::from_millis(10);

/// A club in which the probes run.
pub struct Site<'a> {
    set: &'a Set,
    club: &'a MemberClub,
    tokens: HashMap<String, String>,
    browser: Browser,
}

impl<'a> Site<'a> {
    pub fn new(set: &'a Set, club: &'a MemberClub) -> Self {
        Self { set, club, tokens: HashMap::new(), browser: Browser::default() }
    }

    fn names(&self, pass: usize) -> Names {
        let (federation, members) = (&self.set.federation, &self.club.members);
        let free_day = history::DAYS + 1 + 2 * pass as i32;
        Names::from([
            ("operator", federation.operator_id.clone()),
            ("federation", federation.manager.id.clone()),
            ("manager", self.club.manager.id.clone()),
            ("member", members[0].id.clone()),
            ("partner", members[1].id.clone()),
            ("leaver", members[members.len() - 1 - pass].id.clone()),
            ("top", federation.top.id.clone()),
            ("club", self.club.club.id.clone()),
            ("zone", ZONE.to_owned()),
            ("today", day(0)),
            ("busyDay", day(2)),
            ("nextMonth", day(30)),
            ("freeDay", day(free_day)),
            ("blockedDay", day(free_day + 1)),
            ("letter", "court.unknown".to_owned()),
            ("password", PASSWORD.to_owned()),
            ("new", Uuid::now_v7().to_string()),
        ])
    }
}

struct Row {
    probe: Probe,
    /// For each site.
    calls: [Vec<Timed>; 3],
    failure: Option<String>,
}

/// Takes the club of 50 alone, the same in the large set, and the largest there. Gives the number
/// of probes that failed.
pub async fn time(mut sites: [Site<'_>; 3], calls: usize) -> Result<usize> {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
    let http = http.timeout(TIMEOUT).build()?;
    let rows = Probe::all().map(|probe| Row { probe, calls: Default::default(), failure: None });
    let mut rows: Vec<_> = rows.collect();
    for pass in 0..=calls {
        eprintln!("pass {pass} of {calls}");
        // One club at a time: a read is slower after two writes than after one, and two of the
        // clubs share a deployment.
        for (at, site) in sites.iter_mut().enumerate() {
            let mut names = site.names(pass);
            let Site { set, tokens, browser, .. } = site;
            let url = set.deployment.url();
            for row in rows.iter_mut().filter(|row| row.failure.is_none()) {
                match row.probe.time(&http, url, &set.mint, tokens, browser, &mut names).await {
                    Ok(timed) => row.calls[at].extend((pass > 0).then_some(timed)),
                    Err(error) => row.failure = Some(format!("{} set: {error:#}", set.name)),
                }
                if !matches!(row.probe.method, "GET" | "PAGE") {
                    tokio::time::sleep(PAUSE_AFTER_WRITE).await;
                }
            }
            enrol::caught_up(&set.federation.top.operator).await?;
        }
    }
    print(&rows);
    Ok(rows.iter().filter(|row| row.failure.is_some()).count())
}

/// The median time in milliseconds, and the size of the last answer.
fn summary(calls: &[Timed]) -> (f64, f64) {
    let latencies = Timings::new(Duration::ZERO, calls.iter().map(|call| call.took).collect());
    let bytes = calls.last().map_or(0, |call| call.answer_bytes);
    (latencies.percentile_millis(50), bytes.max(1) as f64)
}

fn print(rows: &[Row]) {
    println!("| call | as | small ms | large ms | × | bytes × | largest club ms | × | bytes × |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    let line = |Row { probe, calls, failure }: &Row| {
        let call = format!("| `{} {}` | {} |", probe.method, probe.path, probe.caller);
        if let Some(failure) = failure {
            return (f64::INFINITY, format!("{call} **failed** on the {failure} | | | | | | |"));
        }
        let [small, large, largest] = calls.each_ref().map(|calls| summary(calls));
        let beside_small = |(millis, bytes): (f64, f64)| {
            let (ratio, growth) = (millis / small.0, bytes / small.1);
            let mark = if ratio > TOLERATED_RATIO { "**" } else { "" };
            format!("{millis:.2} | {mark}{ratio:.1}{mark} | {growth:.1} |")
        };
        let cells = format!("{:.2} | {} {}", small.0, beside_small(large), beside_small(largest));
        (large.0 / small.0, format!("{call} {cells}"))
    };
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (_, line) in lines {
        println!("{line}");
    }
}
