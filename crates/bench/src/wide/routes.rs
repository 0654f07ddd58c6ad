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
    probe::{Names, Probe},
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
    latencies: [Vec<Duration>; 3],
    failure: Option<String>,
}

/// Takes the club of 50 alone, the same in the large set, and the largest there. Gives the number
/// of probes that failed.
pub async fn time(mut sites: [Site<'_>; 3], calls: usize) -> Result<usize> {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
    let http = http.timeout(TIMEOUT).build()?;
    let rows =
        Probe::all().map(|probe| Row { probe, latencies: Default::default(), failure: None });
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
                    Ok(took) => row.latencies[at].extend((pass > 0).then_some(took)),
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

fn print(rows: &[Row]) {
    println!("| call | as | small ms | large ms | × | largest club ms | × |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    let marked = |ratio: f64| {
        if ratio > TOLERATED_RATIO { format!("**{ratio:.1}**") } else { format!("{ratio:.1}") }
    };
    let line = |Row { probe, latencies, failure }: &Row| {
        let call = format!("| `{} {}` | {} |", probe.method, probe.path, probe.caller);
        if let Some(failure) = failure {
            return (f64::INFINITY, format!("{call} **failed** on the {failure} | | | | |"));
        }
        let [small, large, largest] =
            latencies.clone().map(|it| Timings::new(Duration::ZERO, it).percentile_millis(50));
        let [ratio, largest_ratio] = [large, largest].map(|millis| marked(millis / small));
        (
            large / small,
            format!("{call} {small:.2} | {large:.2} | {ratio} | {largest:.2} | {largest_ratio} |"),
        )
    };
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (_, line) in lines {
        println!("{line}");
    }
}
