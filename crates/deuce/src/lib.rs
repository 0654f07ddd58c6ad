//! The `deuce` command: configuration, wiring and operator tasks.

mod asyncapi;
mod audit;
mod backup;
mod dead_letters;
mod demo;
mod events;
mod import;
mod keys;
mod logging;
mod otlp;
mod progress;
pub mod serve;
pub mod services;
pub mod storage;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// A self-hosted platform for racket clubs.
#[derive(Parser)]
#[command(name = "deuce", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a sample club from a scratch folder
    Demo(demo::Options),
    /// Run services
    Serve(Box<serve::Options>),
    /// Load a member list or a whole organisation into a running server
    Import(Box<import::Options>),
    /// Follow the events
    Events(events::Options),
    /// Check the promises against the stored events, and the read models against a replay
    Audit(audit::Options),
    /// Make read models equal a replay of the events, while they serve
    Rebuild(audit::RebuildOptions),
    /// Save every event, record and key in one file, while serving
    Backup(backup::Options),
    /// Fill empty stores from a backup of either backend
    Restore(backup::Options),
    /// List, retry or drop the events that a service could not handle
    #[command(subcommand)]
    DeadLetters(dead_letters::Command),
    /// Manage the keys of a deployment
    #[command(subcommand)]
    Keys(keys::Command),
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        self.logging.install()?;
        match self.command {
            Command::Demo(options) => demo::run(options).await,
            Command::Serve(options) => serve::run(*options).await,
            Command::Import(options) => import::run(*options).await,
            Command::Events(options) => events::run(options).await,
            Command::Audit(options) => audit::run(options).await,
            Command::Rebuild(options) => audit::rebuild(options).await,
            Command::Backup(options) => backup::run(options).await,
            Command::Restore(options) => backup::restore(options).await,
            Command::DeadLetters(command) => dead_letters::run(command).await,
            Command::Keys(command) => keys::run(command),
        }
    }
}
