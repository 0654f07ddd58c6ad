//! Drives Deuce over HTTP, as its clients do, and prints a table. Run it through `scripts/bench`.

mod api;
mod audience;
mod ceiling;
mod connection;
mod cpu;
mod enrol;
mod import;
mod load;
mod mint;
mod plot;
mod pool;
mod report;
mod restate;
mod scenario;
mod storage;
mod subject;
mod wide;
mod world;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::{Parser, Subcommand};
use report::Report;
use scenario::{Scenario, Sizes};
use subject::{Subject, System};

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// What to measure
    #[arg(default_value = "post")]
    scenarios: Vec<Scenario>,
    /// The systems to measure it on, in turn within each round
    #[arg(long, value_delimiter = ',', default_value = "embedded,cluster,separate")]
    on: Vec<System>,
    /// Numbers of concurrent clients [default: each scenario's own]
    #[arg(long, value_delimiter = ',')]
    clients: Vec<usize>,
    /// The length of a round
    #[arg(long, default_value_t = 4)]
    seconds: u64,
    /// Each figure is the median of this many rounds, after one to warm up
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Draw the latency of `post` against its throughput, with a point for each of `--clients`
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sizes: Sizes,
    /// The `deuce` binary
    #[arg(long, env = "DEUCE_BINARY", default_value = "target/release/deuce", global = true)]
    binary: PathBuf,
    #[command(flatten)]
    restate: restate::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Time every route, page and command, for one club and for a federation
    Wide(wide::Options),
}

/// One thread, so that the clients take as little as possible from what they measure.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    // Dropping the run stops the servers that it has started.
    tokio::select! {
        ended = run(Options::parse()) => ended,
        _ = tokio::signal::ctrl_c() => bail!("interrupted"),
    }
}

async fn run(options: Options) -> Result<()> {
    if let Some(Command::Wide(wide)) = &options.command {
        return wide::run(&options.binary, wide).await;
    }
    let has_post = options.scenarios.contains(&Scenario::Post);
    ensure!(has_post || options.plot.is_none(), "--plot draws the `post` scenario");
    let (mut subjects, mut points) = (vec![], vec![]);
    for system in &options.on {
        eprintln!("starting {system}");
        subjects.push(Subject::start(*system, &options).await?);
    }
    Report::print_header();
    for scenario in &options.scenarios {
        for clients in
            if options.clients.is_empty() { scenario.clients() } else { &options.clients }
        {
            let report = measure(*scenario, *clients, &mut subjects, &options).await?;
            report.print();
            points.extend(report.points().filter(|_| *scenario == Scenario::Post));
        }
    }
    options.plot.map_or(Ok(()), |file| plot::draw(&file, &points))
}

/// Interleaved, so that a machine that drifts treats all systems alike.
async fn measure(
    scenario: Scenario,
    clients: usize,
    subjects: &mut [Subject],
    options: &Options,
) -> Result<Report> {
    let mut report = Report::new(scenario, clients);
    // A burst meets a system as it finds it.
    for round in usize::from(scenario.is_one_burst())..=options.rounds {
        let length = Duration::from_secs(if round == 0 { 1 } else { options.seconds });
        for subject in subjects.iter_mut().filter(|subject| subject.can_run(scenario)) {
            if scenario == Scenario::ImportFederation {
                // The peak of memory can only be read for a process's whole life.
                *subject = Subject::start(subject.system, options).await?;
            }
            let measured = subject.run(scenario, clients, length, &options.sizes).await?;
            if round > 0 {
                report.add(subject.system, measured);
            }
        }
    }
    Ok(report)
}
