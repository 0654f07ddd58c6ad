//! Times every route, page and command on a small deployment and on a large one.

mod browser;
mod commands;
mod federation;
mod history;
mod probe;
mod routes;

use std::{fmt, path::Path, time::Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use deuce_testkit::{Processes, text};
use federation::{Federation, SMALL_CLUB};
use routes::Site;

use crate::{cpu, enrol, mint::Mint, storage::Storage};

#[derive(Args)]
#[group(id = "wide")]
pub struct Options {
    /// The backends, one after the other
    #[arg(long, value_delimiter = ',', default_value = "embedded,cluster")]
    on: Vec<Backend>,
    /// The clubs of the large set, one of which is the small set's club of 50
    #[arg(long, default_value_t = 200)]
    clubs: usize,
    /// Their members
    #[arg(long, default_value_t = 100_000)]
    members: usize,
    /// The requests in their history, of which the club of 50 has 500
    #[arg(long, default_value_t = 1_000_000)]
    requests: usize,
    /// Decides the clubs' sizes, the members and the history
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Each route's figure is the median of this many calls, after one to warm up
    #[arg(long, default_value_t = 11, value_parser = value_parser!(u8).range(1..=40))]
    calls: u8,
    /// A command that takes longer than this many seconds is ended
    #[arg(long, default_value_t = 300)]
    time_limit: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    Embedded,
    Cluster,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if matches!(self, Self::Embedded) { "embedded" } else { "cluster" })
    }
}

#[derive(Clone, Copy)]
struct Scale {
    clubs: usize,
    members: usize,
    requests: usize,
}

const SMALL: Scale = Scale { clubs: 1, members: SMALL_CLUB, requests: 500 };

/// A deployment and what is in it.
struct Set {
    name: &'static str,
    deployment: Processes,
    mint: Mint,
    federation: Federation,
    storage: Storage,
}

pub async fn run(binary: &Path, options: &Options) -> Result<()> {
    let Options { clubs, members, requests, seed, .. } = *options;
    ensure!(
        clubs >= 2 && members >= clubs * SMALL_CLUB && requests >= SMALL.requests,
        "the large set needs 2 clubs, {SMALL_CLUB} members a club and {} requests, or more",
        SMALL.requests
    );
    let mut failed = 0;
    for &backend in &options.on {
        let small = Set::build("small", binary, backend, SMALL, seed).await?;
        probe::cover_the_api(small.deployment.url()).await?;
        let scale = Scale { clubs, members, requests };
        let large = Set::build("large", binary, backend, scale, seed).await?;

        println!("\n## {backend}: routes and pages\n");
        let sites = [
            Site::new(&small, &small.federation.clubs[0]),
            Site::new(&large, &large.federation.clubs[0]),
            Site::new(&large, large.federation.largest_club()),
        ];
        failed += routes::time(sites, options.calls.into()).await?;

        println!("\n## {backend}: commands\n");
        commands::print_header();
        for mut set in [small, large] {
            let spare = Processes::empty(binary, set.storage.flags());
            commands::time(&mut set, &spare, options.time_limit).await?;
        }
    }
    ensure!(failed == 0, "{failed} probes failed");
    Ok(())
}

impl Set {
    async fn build(
        name: &'static str,
        binary: &Path,
        backend: Backend,
        scale: Scale,
        seed: u64,
    ) -> Result<Self> {
        println!("\n## {backend}: filling the {name} set\n");
        println!("| after | seconds | resident MB | peak MB |\n|---|--:|--:|--:|");
        let storage = Storage::new(matches!(backend, Backend::Cluster)).await;
        let deployment = Processes::single(binary, storage.flags()).await;
        let (start, pid) = (Instant::now(), deployment.all[0].id());
        let note = |step: &str| {
            let (resident, peak) = (cpu::resident_megabytes(pid), cpu::peak_megabytes(pid));
            println!(
                "| {step} | {:.1} | {resident:.0} | {peak:.0} |",
                start.elapsed().as_secs_f64()
            );
        };
        tokio::time::sleep(commands::IDLE).await;
        note("a fresh start, idle");

        let (mint, operator) = (Mint::of(&deployment)?, deployment.operator().await);
        let operator_id = text(&operator.get("/me").await.expect(200)["memberId"]);
        let operator = operator.with_token(&mint.token(&operator_id)?);
        let federation = Federation::found(&operator, operator_id, &mint, scale, seed).await?;
        enrol::caught_up(&operator).await?;
        note(&format!("{} members in {} clubs", scale.members, scale.clubs));

        let outcomes = history::write(&federation, scale.requests, seed, note).await?;
        enrol::caught_up(&operator).await?;
        note("catching up");
        println!("\nThe largest club has {} members.", federation.largest_club().members.len());
        println!("The requests ended as {outcomes:?}.");
        Ok(Self { name, deployment, mint, federation, storage })
    }
}
