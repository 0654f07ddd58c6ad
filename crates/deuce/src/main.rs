use std::{process::ExitCode, thread::available_parallelism};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// Beyond one for each core. Each keeps memory of its own, and tokio would start hundreds.
const SPARE_BLOCKING_THREADS: usize = 8;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    let cli = deuce::Cli::parse();
    let cores = available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(cores + SPARE_BLOCKING_THREADS)
        .enable_all()
        .build()?;
    runtime.block_on(cli.run())
}
