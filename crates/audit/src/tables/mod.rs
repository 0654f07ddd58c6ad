//! Read models compared with a replay, while they are being written to.
//!
//! The tables are read first and the snapshot of the events is taken afterwards. So a row that is
//! ahead of the replay is damaged for certain, and only one that is behind needs a second look.

mod ledger;
mod repair;
mod table;
mod verdict;

use std::sync::Arc;

use anyhow::{Context, Result};
use deuce_backends::Backend;
use deuce_runtime::{
    Blueprint,
    maintenance::Replay,
    ports::{Commit, EventStore, Ports},
};
use futures::future::join_all;
use ledger::Ledger;
pub use repair::{Rebuilt, rebuild};
use table::Table;

use crate::{Promise::ReadModels, Report};

/// One service's read model, as it was found and as it should be.
pub struct Comparison<'a> {
    blueprint: &'a Blueprint,
    ports: Ports,
    tables: Vec<Table>,
    ledger: Ledger,
}

impl<'a> Comparison<'a> {
    pub async fn is_possible(backend: &dyn Backend, blueprint: &Blueprint) -> Result<bool> {
        let applied = backend.applied_migrations(blueprint.name()).await?;
        Ok(blueprint.migrations().iter().all(|each| applied.iter().any(|name| name == each.name)))
    }

    /// Reads the tables.
    pub async fn begin(backend: &dyn Backend, blueprint: &'a Blueprint) -> Result<Self> {
        let (service, tables) = (blueprint.name(), Table::all_of(blueprint)?);
        let (ports, mut ledger) = (backend.ports(service).await?, Ledger::new()?);
        for (number, table) in tables.iter().enumerate() {
            let mut after = None;
            loop {
                let page = table.page(&*ports.read_model, after).await;
                let page = page.with_context(|| format!("cannot read {service}.{}", table.name))?;
                page.iter().try_for_each(|row| ledger.found(number, row))?;
                let Some(last) = page.last() else { break };
                after = Some(last.id.clone());
            }
        }
        Ok(Self { blueprint, ports, tables, ledger })
    }

    pub fn projections(&self, store: &Arc<dyn EventStore>) -> Replay {
        self.blueprint.replay(Ports { store: store.clone(), ..self.ports.clone() })
    }

    pub async fn replay(
        &mut self,
        projections: &Replay,
        commits: &[Commit],
        report: &mut Report,
    ) -> Result<()> {
        let events: Vec<_> = commits.iter().flat_map(|commit| &commit.events).collect();
        let projected: Vec<_> = events.iter().map(|event| projections.rows(event)).collect();
        for (rows, event) in join_all(projected).await.into_iter().zip(events) {
            let rows = match rows {
                Err(error) if !error.is_outage() => {
                    let (service, id) = (self.blueprint.name(), event.id);
                    report.add(ReadModels, service, format!("cannot project event {id}: {error}"));
                    continue;
                }
                rows => rows?,
            };
            for row in rows {
                let number = self.tables.iter().position(|table| table.name == row.table);
                let number = number.with_context(|| format!("no migration makes {}", row.table))?;
                self.ledger.replayed(number, &self.tables[number].cells_of(row))?;
            }
        }
        Ok(())
    }
}
