//! Drives Deuce over HTTP, as its clients do, and prints a table. Run it through `scripts/bench`.

mod connection;
mod cpu;
mod import;
mod load;
mod report;
mod restate;
mod scenario;
mod subject;
mod world;

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use clap::Parser;
use report::Report;
use scenario::Scenario;
use subject::{Subject, System};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
pub struct Options {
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
    /// The `deuce` binary
    #[arg(long, env = "DEUCE_BINARY")]
    binary: PathBuf,
    /// The folder with the database servers' pid files, to count their CPU time
    #[arg(long, env = "DEUCE_SERVERS_DIR")]
    servers_dir: Option<PathBuf>,
    #[command(flatten)]
    restate: restate::Options,
}

/// One thread, so that the clients take as little as possible from what they measure.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let mut subjects = vec![];
    for system in &options.on {
        eprintln!("starting {system}");
        subjects.push(Subject::start(*system, &options).await?);
    }
    Report::print_header();
    for scenario in &options.scenarios {
        for clients in
            if options.clients.is_empty() { scenario.clients() } else { &options.clients }
        {
            measure(*scenario, *clients, &mut subjects, &options).await?;
        }
    }
    Ok(())
}

/// Interleaved, so that a machine that drifts treats all systems alike.
async fn measure(
    scenario: Scenario,
    clients: usize,
    subjects: &mut [Subject],
    options: &Options,
) -> Result<()> {
    let mut report = Report::new(scenario, clients);
    // A burst meets a system as it finds it.
    for round in usize::from(scenario.is_one_burst())..=options.rounds {
        let length = Duration::from_secs(if round == 0 { 1 } else { options.seconds });
        for subject in subjects.iter_mut().filter(|subject| subject.can_run(scenario)) {
            let measured = subject.run(scenario, clients, length).await?;
            if round > 0 {
                report.add(subject.system, measured);
            }
        }
    }
    report.print();
    Ok(())
}
