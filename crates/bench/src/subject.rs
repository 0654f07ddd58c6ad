//! A system under measurement, started with its default durability.

use std::{fmt, time::Duration};

use anyhow::Result;
use clap::ValueEnum;
use deuce_testkit::{Processes, cluster_flags};

use crate::{
    Options, cpu,
    load::drive,
    report::Round,
    restate::{self, Restate},
    scenario::Scenario,
    world::World,
};

/// Lets one system finish its background work before the next is measured.
const REST: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum System {
    /// One process on SQLite
    Embedded,
    /// One process on MongoDB, Redis and PostgreSQL
    Cluster,
    /// The same, with a process for each service
    Separate,
    /// The peer, for the `post` scenario only
    Restate,
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().unwrap_or_default().get_name())
    }
}

pub struct Subject {
    pub system: System,
    running: Running,
    own: Vec<(String, u32)>,
    servers: Vec<(String, u32)>,
}

enum Running {
    Deuce { deployment: Processes, world: Box<World> },
    Restate(Restate),
}

impl Subject {
    pub async fn start(system: System, options: &Options) -> Result<Self> {
        let deployment = match system {
            System::Embedded => Processes::single(&options.binary, vec![]).await,
            System::Cluster => Processes::single(&options.binary, cluster_flags()).await,
            System::Separate => {
                Processes::separate(&options.binary, cluster_flags(), &deuce::services::names(), 1)
                    .await
            }
            System::Restate => {
                let restate = Restate::start(&options.restate).await?;
                let own = restate
                    .processes
                    .iter()
                    .map(|(name, child)| (name.to_string(), child.id()))
                    .collect();
                return Ok(Self {
                    system,
                    running: Running::Restate(restate),
                    own,
                    servers: vec![],
                });
            }
        };
        let own =
            deployment.all.iter().map(|process| (process.name.clone(), process.id())).collect();
        let pid_of = |name: &str| {
            let file =
                std::fs::read_to_string(options.servers_dir.as_ref()?.join(format!("{name}.pid")))
                    .ok()?;
            Some((name.to_owned(), file.split(' ').next()?.parse().ok()?))
        };
        let servers = ["mongodb", "redis", "postgres"]
            .into_iter()
            .filter(|_| system != System::Embedded)
            .filter_map(pid_of)
            .collect();
        let world = Box::new(World::found(deployment.operator().await).await);
        Ok(Self { system, running: Running::Deuce { deployment, world }, own, servers })
    }

    pub fn can_run(&self, scenario: Scenario) -> bool {
        self.system != System::Restate || scenario == Scenario::Post
    }

    pub async fn run(
        &mut self,
        scenario: Scenario,
        clients: usize,
        length: Duration,
    ) -> Result<Round> {
        if let Running::Deuce { world, .. } = &mut self.running {
            scenario.prepare(world, clients).await;
        }
        let before = self.cpu();
        let timings = match &self.running {
            Running::Deuce { deployment, world } => {
                let length = if scenario.is_one_burst() { Duration::ZERO } else { length };
                drive(deployment.url(), clients, length, async |connection, client| {
                    scenario.run(world, connection, client).await
                })
                .await?
            }
            Running::Restate(peer) => {
                drive(&peer.url, clients, length, async |connection, _| {
                    restate::run_saga(connection).await
                })
                .await?
            }
        };
        let megabytes = self.own.iter().map(|(_, pid)| cpu::resident_megabytes(*pid)).sum();
        // Counted after the rest, so that work which trails the answers is counted too.
        tokio::time::sleep(REST).await;
        let cpu = self
            .cpu()
            .into_iter()
            .zip(before)
            .map(|((name, after), (_, before))| (name, after.saturating_sub(before)));
        Ok(Round { timings, cpu: cpu.collect(), megabytes })
    }

    fn cpu(&self) -> Vec<(String, Duration)> {
        let processes =
            self.own.iter().chain(&self.servers).map(|(name, pid)| (name.clone(), cpu::time(*pid)));
        processes.chain([("clients".to_owned(), cpu::own_time())]).collect()
    }
}
