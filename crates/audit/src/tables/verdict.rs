//! Telling a damaged row from one that is waiting for its event.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use deuce_backends::Backend;
use deuce_runtime::ports::Group;
use tokio::time::{Instant, sleep};

use super::{Comparison, ledger::Difference, table::Cells};
use crate::{Promise::ReadModels, Report};

/// The pause before each further look. The long one outlasts a relay's claim to be up to date.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(2), Duration::ZERO];
const POLL: Duration = Duration::from_millis(50);

impl Comparison<'_> {
    pub async fn report(
        mut self,
        backend: &dyn Backend,
        patience: Duration,
        report: &mut Report,
    ) -> Result<()> {
        let (service, groups) = (self.blueprint.name(), self.blueprint.projection_groups());
        let mut is_behind = self.look_again().await?;
        'looks: for pause in PAUSES {
            if !is_behind {
                break;
            }
            sleep(pause).await;
            for group in &groups {
                if !catches_up(backend, service, group, patience).await? {
                    if self.look_again().await? {
                        let fault = format!(
                            "it is not catching up with {}; are both running?",
                            group.source
                        );
                        report.add(ReadModels, service, fault);
                    }
                    break 'looks;
                }
            }
            is_behind = self.look_again().await?;
        }

        report.rows += self.ledger.replayed_rows()?;
        for (number, table) in self.tables.iter().enumerate() {
            let mut after = None;
            while let Some(page) = self.ledger.differences(number, &mut after)? {
                for Difference { id, found_version, replayed } in page {
                    let fault = match (found_version, replayed.map(|row| row.version)) {
                        (None, _) => "it is missing".to_owned(),
                        (_, None) => "no event makes it".to_owned(),
                        (Some(found), Some(due)) if found != due => {
                            format!("it has version {found}, but the events reach {due}")
                        }
                        _ => "its values are not those of its event".to_owned(),
                    };
                    report.add(ReadModels, format!("{service}.{} row {id}", table.name), fault);
                }
            }
        }
        Ok(())
    }

    /// Reads the rows that were behind once more. True if some still are.
    async fn look_again(&mut self) -> Result<bool> {
        let mut is_behind = false;
        for (number, table) in self.tables.iter().enumerate() {
            let mut after = None;
            while let Some(page) = self.ledger.differences(number, &mut after)? {
                let behind = page.into_iter().filter(Difference::is_behind);
                let behind: Vec<Cells> = behind.filter_map(|each| each.replayed).collect();
                if behind.is_empty() {
                    continue;
                }
                let ids = behind.iter().map(|row| row.id.as_str().into()).collect();
                let found = table.rows(&*self.ports.read_model, ids).await?;
                let found: HashMap<_, _> = found.iter().map(|row| (&row.id, row)).collect();
                for due in &behind {
                    match found.get(&due.id) {
                        // An event since the snapshot has replaced it, so nothing is left to check.
                        Some(row) if row.version > due.version => self.ledger.found(number, due)?,
                        Some(row) if row.version == due.version => {
                            self.ledger.found(number, row)?
                        }
                        _ => is_behind = true,
                    }
                }
            }
        }
        Ok(is_behind)
    }
}

/// Waits until a group has handled what is published now, for as long as it keeps moving.
async fn catches_up(
    backend: &dyn Backend,
    service: &'static str,
    group: &Group,
    patience: Duration,
) -> Result<bool> {
    let (mut target, mut known, mut moved_at) = (None, 0, Instant::now());
    while moved_at.elapsed() < patience {
        if target.is_none() {
            target = backend.published(group.source).await?;
        }
        let handled = backend.handled(service, group).await?;
        if target.is_some_and(|target| handled >= target) {
            return Ok(true);
        }
        if handled != known {
            (known, moved_at) = (handled, Instant::now());
        }
        sleep(POLL).await;
    }
    Ok(false)
}
