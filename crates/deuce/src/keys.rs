use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Make the signing key and the gateway secret, unless they exist
    Create {
        /// The folder to hold them
        #[arg(long, env = "DEUCE_KEYS_DIR")]
        keys_dir: PathBuf,
    },
}

pub fn run(command: Command) -> Result<()> {
    let Command::Create { keys_dir } = command;
    deuce_gateway::create_keys(&keys_dir)?;
    println!("The keys are in {}.", keys_dir.display());
    Ok(())
}
