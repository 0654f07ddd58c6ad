use std::io::{IsTerminal, stderr};

use anyhow::{Context, Result};
use clap::Args;
use tracing_subscriber::EnvFilter;

#[derive(Args)]
#[group(id = "logging")]
pub struct Options {
    /// What to log, such as `debug` or `info,deuce_runtime=debug`
    #[arg(long, env = "DEUCE_LOG", global = true, default_value = "info")]
    log: String,
}

impl Options {
    pub fn install(&self) -> Result<()> {
        let filter = EnvFilter::try_new(&self.log).context("--log is not a valid filter")?;
        tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(stderr)
            .with_ansi(stderr().is_terminal())
            .init();
        Ok(())
    }
}
