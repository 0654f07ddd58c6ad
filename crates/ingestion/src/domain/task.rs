//! One import, from its acceptance to its end.

use std::collections::BTreeMap;

use deuce_contracts::{ClubId, MemberId, Reason, ids};
use deuce_kernel::{Aggregate, Decision, Refusal, ensure, events};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use utoipa::ToSchema;

use super::line::{ImportLine, ImportResult};

/// A task that brings its process down each time must end too.
const MOST_ATTEMPTS: u32 = 20;

ids! { ImportId, }

events! {
    pub enum ImportEvent of "ingestion" / "import", each with Import {
        /// A file was read and stored.
        ImportAccepted,
        /// A replica began the work, or took it over.
        ImportStarted,
        /// The counts went up.
        ImportProgressed,
        /// Every step was done. Single rows may have failed.
        ImportCompleted,
        /// A step failed, and what depends on it was left undone.
        ImportFailed,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    pub import_id: ImportId,
    /// Of a member list. A document has none.
    pub club_id: Option<ClubId>,
    pub started_by: MemberId,
    /// Nothing is changed, and the counts say what would be.
    pub dry_run: bool,
    /// Those that a document runs.
    pub sagas: Vec<ImportSaga>,
    pub state: ImportState,
    /// How often the work was begun: more than once after a crash.
    pub attempt: u32,
    #[serde(flatten)]
    pub counts: ImportCounts,
    /// What the four counts will add up to, unless a step fails.
    pub total: u64,
    pub reason: Option<String>,
    pub reason_detail: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub accepted_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended_at: Option<Timestamp>,
}

impl Import {
    pub fn has_ended(&self) -> bool {
        self.ended_at.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ImportState {
    Accepted,
    InProgress,
    Completed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImportSaga {
    Organisation,
    Products,
    Facilities,
    Players,
    Content,
}

impl ImportSaga {
    pub const ALL: [Self; 5] =
        [Self::Organisation, Self::Products, Self::Facilities, Self::Players, Self::Content];
}

impl std::str::FromStr for ImportSaga {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.trim().into_deserializer())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportCounts {
    pub created: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub failed: u64,
    /// By currency, the sum of the opening balances that this import brings in, in minor units.
    pub opening_balances: BTreeMap<String, i64>,
    /// How many of those balances wait for a second manager.
    pub awaiting_approval: u64,
}

impl ImportCounts {
    pub fn add(&mut self, line: &ImportLine, currency: &str) {
        *match line.result {
            ImportResult::Created => &mut self.created,
            ImportResult::Updated => &mut self.updated,
            ImportResult::Unchanged => &mut self.unchanged,
            ImportResult::Failed => &mut self.failed,
        } += 1;
        if let Some(amount) = line.opening_balance {
            let sum = self.opening_balances.entry(currency.to_owned()).or_default();
            *sum = sum.saturating_add(amount.get());
        }
        self.awaiting_approval += u64::from(line.awaits_approval);
    }

    fn done(&self) -> u64 {
        self.created + self.updated + self.unchanged + self.failed
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task(Option<Import>);

pub enum Command {
    Accept(Import),
    Begin { attempt: u32 },
    Report { attempt: u32, counts: ImportCounts },
    End { attempt: u32, counts: ImportCounts, failure: Option<Reason> },
}

impl Task {
    pub fn import(&self) -> Result<&Import, Refusal> {
        self.0
            .as_ref()
            .ok_or_else(|| Refusal::not_found("unknown_import", "there is no such import"))
    }

    /// The import, if this is the last attempt that was begun and it has not ended.
    fn at(&self, attempt: u32) -> Result<Import, Refusal> {
        let import = self.import()?;
        ensure(import.attempt == attempt && !import.has_ended(), || {
            Refusal::conflict("superseded", "the import has ended, or runs elsewhere")
        })?;
        Ok(import.clone())
    }
}

impl Aggregate for Task {
    type Id = ImportId;
    type Command = Command;
    type Event = ImportEvent;

    fn decide(&self, command: &Command, now: Timestamp) -> Decision<ImportEvent> {
        use ImportEvent::*;
        Ok(Vec::from_iter(match command {
            Command::Accept(import) => self.0.is_none().then(|| ImportAccepted(import.clone())),
            Command::Begin { attempt } => {
                let import = self.at(attempt - 1)?;
                Some(if *attempt > MOST_ATTEMPTS {
                    let detail = format!("the import was interrupted {MOST_ATTEMPTS} times");
                    end(import, Some(Reason::new("interrupted", detail)), now)
                } else {
                    ImportStarted(Import {
                        state: ImportState::InProgress,
                        attempt: *attempt,
                        ..import
                    })
                })
            }
            Command::Report { attempt, counts } => {
                let import = self.at(*attempt)?;
                let is_news = counts.done() > import.counts.done();
                is_news.then(|| ImportProgressed(Import { counts: counts.clone(), ..import }))
            }
            Command::End { attempt, counts, failure } => {
                let mut import = self.at(*attempt)?;
                if counts.done() >= import.counts.done() {
                    import.counts = counts.clone();
                }
                Some(end(import, failure.clone(), now))
            }
        }))
    }

    fn evolve(&mut self, event: &ImportEvent) {
        self.0 = Some(event.data().clone());
    }
}

fn end(import: Import, failure: Option<Reason>, now: Timestamp) -> ImportEvent {
    let import = Import { ended_at: Some(now), ..import };
    match failure {
        None => ImportEvent::ImportCompleted(Import { state: ImportState::Completed, ..import }),
        Some(Reason { code, detail, .. }) => ImportEvent::ImportFailed(Import {
            state: ImportState::Failed,
            reason: Some(code),
            reason_detail: Some(detail),
            ..import
        }),
    }
}

#[cfg(test)]
mod tests {
    use deuce_kernel::scenario::{Scenario, given};

    use super::{Command::*, *};

    fn begun(attempts: u32) -> Scenario<Task> {
        let import = Import {
            import_id: ImportId::numbered(1),
            club_id: None,
            started_by: MemberId::numbered(2),
            dry_run: false,
            sagas: vec![],
            state: ImportState::Accepted,
            attempt: 0,
            counts: ImportCounts::default(),
            total: 9,
            reason: None,
            reason_detail: None,
            accepted_at: Timestamp::UNIX_EPOCH,
            ended_at: None,
        };
        let attempts = (1..=attempts).map(|attempt| Begin { attempt });
        given(Timestamp::UNIX_EPOCH, [Accept(import)].into_iter().chain(attempts))
    }

    fn report(attempt: u32, created: u64) -> Command {
        Report { attempt, counts: ImportCounts { created, ..ImportCounts::default() } }
    }

    #[test]
    fn only_one_replica_wins_an_attempt() {
        begun(1).when(Begin { attempt: 1 }).then_refused("superseded");
    }

    #[test]
    fn a_runner_that_was_replaced_can_report_nothing() {
        begun(2).when(report(1, 5)).then_refused("superseded");
    }

    #[test]
    fn counts_never_go_back_while_a_resumed_task_catches_up() {
        let resumed = begun(1).when(report(1, 5)).when(Begin { attempt: 2 });
        resumed.when(report(2, 3)).then(&[]).when(report(2, 6)).then(&["ImportProgressed"]);
    }

    #[test]
    fn an_ended_task_is_not_begun_again() {
        let ended = begun(1).when(End { attempt: 1, counts: Default::default(), failure: None });
        ended.then(&["ImportCompleted"]).when(Begin { attempt: 2 }).then_refused("superseded");
    }

    #[test]
    fn a_task_that_is_always_interrupted_fails() {
        begun(MOST_ATTEMPTS).when(Begin { attempt: MOST_ATTEMPTS + 1 }).then(&["ImportFailed"]);
    }
}
