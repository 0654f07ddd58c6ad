use std::{process::ExitCode, thread::available_parallelism, time::Duration};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    runtime.block_on(async {
        tokio::select! {
            ended = cli.run() => ended,
            never = return_free_memory() => match never {},
        }
    })
}

/// The allocator does so by itself only while it is busy.
async fn return_free_memory() -> std::convert::Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        mimalloc::collect(true);
    }
}
