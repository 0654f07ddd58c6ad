//! Checks Deuce's promises against the stored events, and the read models against a replay.
//!
//! Every store is read once, as of one moment, so the services may be running. Memory holds one
//! stream's state and a few bytes a member; the rest is sorted in scratch files.

mod accounts;
mod cases;
mod facts;
mod people;
mod report;
mod requests;
mod schedules;
mod streams;
mod tables;
mod walk;

use std::time::Duration;

use anyhow::Result;
use deuce_backends::Backend;
use deuce_runtime::{Blueprint, Clock, DeadLetter, ports::Commit};
use facts::Facts;
use jiff::{SignedDuration, Timestamp};
pub use people::People;
pub use report::{Finding, Promise, Report};
use streams::Stream;
use tables::Comparison;
pub use tables::{Rebuilt, rebuild};
pub use walk::{Commits, Records};

/// Is told how many more commits have been read.
pub type Progress<'a> = &'a (dyn Fn(usize) + Sync);

pub struct Audit {
    /// The services' clock.
    pub clock: Clock,
    /// How long a saga may rest before it counts as stuck. Zero suits a system that has settled.
    pub saga_patience: SignedDuration,
    /// How long to wait for a read model that is behind and does not move.
    pub projection_patience: Duration,
}

impl Default for Audit {
    /// The longest deadline of a saga's step is one minute.
    fn default() -> Self {
        Self {
            clock: Clock::default(),
            saga_patience: SignedDuration::from_mins(2),
            projection_patience: Duration::from_secs(15),
        }
    }
}

impl Audit {
    /// An error means that the audit could not be finished, as in an outage.
    pub async fn run(
        &self,
        backend: &dyn Backend,
        blueprints: &[Blueprint],
        progress: Progress<'_>,
    ) -> Result<Report> {
        let mut report = Report::default();
        let mut comparisons = vec![];
        for blueprint in blueprints {
            let service = blueprint.name();
            if Comparison::is_possible(backend, blueprint).await? {
                comparisons.push((service, Comparison::begin(backend, blueprint).await?));
            } else {
                report.notes.push(format!("{service} has yet to start and build its read model"));
            }
        }
        let overdue_before = self.clock.now() - self.saga_patience;
        let names: Vec<_> = blueprints.iter().map(Blueprint::name).collect();
        let snapshot = backend.snapshot(&names).await?;

        let mut people = People::default();
        people.learn_names(&snapshot).await?;
        let mut checks = Checks { report, people, facts: Facts::new()?, overdue_before };
        let projections =
            comparisons.iter().map(|(service, it)| it.projections(&snapshot[service]));
        let projections: Vec<_> = projections.collect();
        for blueprint in blueprints {
            let (mut commits, mut stream) = (Commits::of(&snapshot[blueprint.name()]), None);
            while let Some(page) = commits.next_page().await? {
                for commit in &page {
                    checks.commit(blueprint, &mut stream, commit)?;
                }
                for ((_, comparison), projections) in comparisons.iter_mut().zip(&projections) {
                    comparison.replay(projections, &page, &mut checks.report).await?;
                }
                progress(page.len());
            }
            stream.map_or(Ok(()), |last: Stream| last.end(&mut checks))?;
        }

        let Checks { mut report, mut people, mut facts, .. } = checks;
        for (service, store) in &snapshot {
            let (mut records, mut dead_letters) = (Records::of(store, ""), 0);
            while let Some(page) = records.next_page().await? {
                for record in &page {
                    people.check_record(service, &record.key, overdue_before, &mut report);
                    dead_letters += usize::from(record.key.starts_with(DeadLetter::PREFIX));
                }
            }
            if dead_letters > 0 {
                report.notes.push(format!("{service} has dead letters: {dead_letters}"));
            }
        }
        people.check_profiles(&mut report);
        facts.for_each_case(|id, facts| cases::check(id, facts, overdue_before, &mut report))?;
        // A snapshot that stays open keeps the stores from tidying up.
        drop((snapshot, projections));
        for (_, comparison) in comparisons {
            comparison.report(backend, self.projection_patience, &mut report).await?;
        }
        Ok(report)
    }
}

/// What the checks of single streams share.
struct Checks {
    report: Report,
    people: People,
    facts: Facts,
    /// A saga that last moved before this should have moved again.
    overdue_before: Timestamp,
}

impl Checks {
    fn commit(
        &mut self,
        blueprint: &Blueprint,
        current: &mut Option<Stream>,
        commit: &Commit,
    ) -> Result<()> {
        if let Some(ended) = current.take_if(|stream| stream.name != commit.stream) {
            ended.end(self)?;
        }
        current.get_or_insert_with(|| Stream::new(blueprint, commit)).add(blueprint, commit, self)
    }
}

/// A database in a file that has no name, and is gone when this is dropped.
fn scratch(schema: &str) -> rusqlite::Result<rusqlite::Connection> {
    let connection = rusqlite::Connection::open("")?;
    connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000; BEGIN")?;
    connection.execute_batch(schema).map(|()| connection)
}
