//! Rebuilding in place: a row changes only from wrong to right, so nothing is ever half built.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use deuce_backends::Backend;
use deuce_runtime::{Blueprint, maintenance::announce_repair};
use futures::FutureExt;

use super::{Comparison, table::Table};
use crate::{Commits, Finding, Progress, Report};

const MOST_PASSES: usize = 5;

#[derive(Debug, Default)]
pub struct Rebuilt {
    pub rows: u64,
    /// Missing, damaged, or only waiting for their events.
    pub written: usize,
    pub deleted: usize,
    /// Events that could not be projected.
    pub failures: Vec<Finding>,
}

/// Makes a service's read model equal a replay of its events. The service may be running.
pub async fn rebuild(
    backend: &dyn Backend,
    blueprint: &Blueprint,
    progress: Progress<'_>,
) -> Result<Rebuilt> {
    let (ports, groups) = (backend.ports(blueprint.name()).await?, blueprint.projection_groups());
    let refill = async {
        for group in &groups {
            ports.bus.rewind(group).await?;
        }
        Ok(())
    };
    ports.read_model.migrate(blueprint.migrations(), refill.boxed()).await?;
    let sources = Vec::from_iter(groups.iter().map(|group| group.source));
    let stores = BTreeSet::from_iter(sources.iter().copied().chain([blueprint.name()]));

    let mut rebuilt = Rebuilt::default();
    for _ in 0..MOST_PASSES {
        let mut comparison = Comparison::begin(backend, blueprint).await?;
        let snapshot = backend.snapshot(&Vec::from_iter(stores.clone())).await?;
        let projections = comparison.projections(&snapshot[blueprint.name()]);
        let mut report = Report::default();
        for source in &sources {
            let mut commits = Commits::of(&snapshot[source]);
            while let Some(page) = commits.next_page().await? {
                comparison.replay(&projections, &page, &mut report).await?;
                progress(page.len());
            }
        }
        (rebuilt.rows, rebuilt.failures) = (comparison.ledger.replayed_rows()?, report.findings);
        if !comparison.repair(&mut rebuilt).await? {
            announce_repair(&*ports.store).await?;
            return Ok(rebuilt);
        }
    }
    bail!("something other than {} keeps writing to its read model", blueprint.name())
}

impl Comparison<'_> {
    /// True if a row was ahead of its events. It may have shut out one since the snapshot, which
    /// only another pass can bring.
    async fn repair(&mut self, rebuilt: &mut Rebuilt) -> Result<bool> {
        let (model, mut was_ahead) = (&*self.ports.read_model, false);
        for (number, table) in self.tables.iter().enumerate() {
            let mut after = None;
            while let Some(page) = self.ledger.differences(number, &mut after)? {
                let (mut surplus, mut damaged, mut rows) = (vec![], vec![], vec![]);
                for difference in &page {
                    let found = difference.found_version.map(|version| (&*difference.id, version));
                    let due = difference.replayed.as_ref();
                    was_ahead |= difference.found_version > due.map(|row| row.version);
                    match due {
                        None => surplus.extend(found),
                        Some(_) if difference.is_behind() => {}
                        Some(_) => damaged.extend(found),
                    }
                    rows.extend(due.map(|cells| table.row_of(cells)));
                }
                rebuilt.deleted += surplus.len();
                rebuilt.written += rows.len();
                Table::change(model, &format!("DELETE FROM {}", table.name), surplus).await?;
                // Only a higher version replaces a row.
                let demote = format!("UPDATE {} SET version = 0", table.name);
                Table::change(model, &demote, damaged).await?;
                if !rows.is_empty() {
                    model.upsert(rows).await?;
                }
            }
        }
        Ok(was_ahead)
    }
}
