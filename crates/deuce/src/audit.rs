//! `deuce audit` and `deuce rebuild`.

use anyhow::{Result, ensure};
use clap::Args;
use deuce_audit::{Audit, Rebuilt};
use jiff::SignedDuration;

use crate::{progress, services, storage::Storage};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    storage: Storage,
    /// After how many seconds without a step a saga counts as stuck [default: 120]
    #[arg(long, env = "DEUCE_STUCK_AFTER", value_name = "SECONDS")]
    stuck_after: Option<u32>,
}

pub async fn run(options: Options) -> Result<()> {
    let backend = options.storage.open_beside().await?;
    let mut audit = Audit::default();
    if let Some(seconds) = options.stuck_after {
        audit.saga_patience = SignedDuration::from_secs(seconds.into());
    }
    let bar = progress::through_commits("auditing", &*backend, services::names()).await?;
    let report = audit.run(&*backend, &services::blueprints(), &|read| bar.inc(read as u64)).await;
    bar.finish_and_clear();
    let report = report?;
    println!("{report}");
    ensure!(report.holds(), "not every promise holds");
    Ok(())
}

#[derive(Args)]
pub struct RebuildOptions {
    /// The services whose read models to rebuild [default: all]
    #[arg(value_name = "SERVICE", env = "DEUCE_SERVICE", value_delimiter = ',', value_parser = services::named)]
    services: Vec<&'static str>,
    #[command(flatten)]
    storage: Storage,
}

pub async fn rebuild(options: RebuildOptions) -> Result<()> {
    let backend = options.storage.open_beside().await?;
    let mut is_whole = true;
    for blueprint in services::blueprints() {
        let service = blueprint.name();
        if !options.services.is_empty() && !options.services.contains(&service) {
            continue;
        }
        let sources = blueprint.projection_groups().iter().map(|group| group.source).collect();
        let bar = progress::through_commits(service, &*backend, sources).await?;
        let rebuilt =
            deuce_audit::rebuild(&*backend, &blueprint, &|read| bar.inc(read as u64)).await;
        bar.finish_and_clear();
        let Rebuilt { rows, written, deleted, failures } = rebuilt?;
        println!("{service}: {rows} rows, of which {written} written anew; {deleted} deleted");
        failures.iter().for_each(|failure| println!("{service}: {}", failure.fault));
        is_whole &= failures.is_empty();
    }
    ensure!(is_whole, "some events could not be projected");
    Ok(())
}
