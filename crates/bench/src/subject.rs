//! A system under measurement, started with its default durability.

use std::{fmt, path::Path, time::Duration};

use anyhow::Result;
use clap::ValueEnum;
use deuce_testkit::{Processes, text};

use crate::{
    Options,
    ceiling::Ceiling,
    cpu,
    load::drive,
    mint::Mint,
    report::Round,
    restate::{self, Restate},
    scenario::{Scenario, Sizes},
    storage::Storage,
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
    /// SQLite's raw rate of appending and tailing, over three events, for `post` only
    EmbeddedCeiling,
    /// The same through MongoDB and Redis
    ClusterCeiling,
}

impl System {
    pub fn ceiling(self) -> Option<Self> {
        match self {
            Self::Embedded => Some(Self::EmbeddedCeiling),
            Self::Cluster | Self::Separate => Some(Self::ClusterCeiling),
            _ => None,
        }
    }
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
    storage: Storage,
}

enum Running {
    Deuce { deployment: Processes, world: Box<World> },
    Restate(Restate),
    Ceiling(Ceiling),
}

impl Running {
    async fn deuce(deployment: Processes) -> Result<Self> {
        let world = World::found(deployment.operator().await, Mint::of(&deployment)?).await;
        Ok(Self::Deuce { deployment, world: Box::new(world) })
    }

    fn processes(&self) -> Vec<(String, u32)> {
        match self {
            Self::Deuce { deployment, .. } => {
                deployment.all.iter().map(|process| (process.name.clone(), process.id())).collect()
            }
            Self::Restate(peer) => {
                peer.processes.iter().map(|(name, child)| (name.to_string(), child.id())).collect()
            }
            Self::Ceiling(_) => vec![],
        }
    }
}

impl Subject {
    pub async fn start(system: System, options: &Options) -> Result<Self> {
        let binary = &options.binary;
        let is_cluster =
            matches!(system, System::Cluster | System::Separate | System::ClusterCeiling);
        let storage = Storage::new(is_cluster).await;
        let running = match system {
            System::Embedded | System::Cluster => {
                Running::deuce(Processes::single(binary, storage.flags()).await).await?
            }
            System::Separate => {
                let names = service_names(binary).await;
                let names: Vec<_> = names.iter().map(String::as_str).collect();
                Running::deuce(Processes::separate(binary, storage.flags(), &names, 1).await)
                    .await?
            }
            System::Restate => Running::Restate(Restate::start(&options.restate).await?),
            System::EmbeddedCeiling | System::ClusterCeiling => Running::Ceiling(
                storage.0.as_ref().map_or_else(Ceiling::embedded, Ceiling::cluster),
            ),
        };
        Ok(Self { system, own: running.processes(), running, storage })
    }

    pub fn can_run(&self, scenario: Scenario) -> bool {
        matches!(self.running, Running::Deuce { .. }) || scenario == Scenario::Post
    }

    pub async fn run(
        &mut self,
        scenario: Scenario,
        clients: usize,
        length: Duration,
        sizes: &Sizes,
    ) -> Result<Round> {
        if let Running::Deuce { world, .. } = &mut self.running {
            scenario.prepare(world, clients, sizes).await?;
        }
        let (before, peak_before) = (self.cpu(), self.memory(cpu::peak_megabytes));
        let (timings, mut figures) = match &self.running {
            Running::Deuce { world, .. } => scenario.round(world, clients, length, sizes).await?,
            Running::Ceiling(ceiling) => (ceiling.drive(clients, length).await?, vec![]),
            Running::Restate(peer) => {
                let saga = async |connection: &mut _, _| restate::run_saga(connection).await;
                (drive(&peer.url, clients, length, saga).await?, vec![])
            }
        };
        if scenario == Scenario::ImportFederation {
            figures.push(("MB peak before", peak_before));
            figures.push(("MB peak", self.memory(cpu::peak_megabytes)));
        }
        let megabytes = self.memory(cpu::resident_megabytes);
        // Counted after the rest, so that work which trails the answers is counted too.
        tokio::time::sleep(REST).await;
        let cpu = self
            .cpu()
            .into_iter()
            .zip(before)
            .map(|((name, after), (_, before))| (name, after.saturating_sub(before)));
        let cpu = cpu.filter(|_| !scenario.has_a_baseline());
        Ok(Round { timings, cpu: cpu.collect(), megabytes, figures })
    }

    fn memory(&self, megabytes: fn(u32) -> f64) -> f64 {
        // An empty `sum` is minus zero.
        self.own.iter().fold(0.0, |sum, (_, pid)| sum + megabytes(*pid))
    }

    fn cpu(&self) -> Vec<(String, Duration)> {
        let processes = [self.own.clone(), self.storage.processes()].concat();
        let processes = processes.into_iter().map(|(name, pid)| (name, cpu::time(pid)));
        processes.chain([("clients".to_owned(), cpu::own_time())]).collect()
    }
}

/// Asks the binary, so that the benchmark builds without Deuce.
async fn service_names(binary: &Path) -> Vec<String> {
    let deployment = Processes::single(binary, vec![]).await;
    let services = deployment.operator().await.items("/services").await;
    services.iter().map(|service| text(&service["name"])).collect()
}
