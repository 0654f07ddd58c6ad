//! The checks that need one stream only. What involves several is left as [facts](crate::facts).

use std::collections::HashSet;

use anyhow::Result;
use deuce_contracts::wallet::TransferEvent;
use deuce_kernel::{Envelope, Event};
use deuce_runtime::{Blueprint, ports::Commit};

use crate::{
    Checks,
    Promise::{PersonalData, WholeStreams},
    accounts::Account,
    facts::{Case, Fact},
    requests::Request,
    schedules::Schedule,
};

#[derive(Default)]
pub struct Stream {
    pub name: String,
    place: String,
    sequence: u64,
    version: u64,
    receipts: HashSet<String>,
    schedule: Schedule,
    account: Account,
    request: Request,
}

impl Stream {
    pub fn new(blueprint: &Blueprint, first: &Commit) -> Self {
        let place = format!("{} {}", blueprint.name(), first.stream);
        Self { name: first.stream.clone(), place, ..Self::default() }
    }

    pub fn add(
        &mut self,
        blueprint: &Blueprint,
        commit: &Commit,
        checks: &mut Checks,
    ) -> Result<()> {
        let Checks { report, people, .. } = checks;
        if commit.sequence != self.sequence + 1 {
            let gap = format!("commit {} follows commit {}", commit.sequence, self.sequence);
            report.add(WholeStreams, &self.place, gap);
        }
        self.sequence = commit.sequence;
        for receipt in &commit.receipts {
            if !self.receipts.insert(receipt.key.clone()) {
                report.add(WholeStreams, &self.place, format!("{} took effect twice", receipt.key));
            }
            if let Some(kind) = receipt.refusal.as_ref().and_then(|it| people.spot(&it.detail)) {
                let fault = format!("a refusal in commit {} holds {kind}", commit.sequence);
                report.add(PersonalData, &self.place, fault);
            }
        }
        commit.events.iter().try_for_each(|event| self.add_event(blueprint, event, checks))
    }

    fn add_event(
        &mut self,
        blueprint: &Blueprint,
        event: &Envelope,
        checks: &mut Checks,
    ) -> Result<()> {
        let Checks { report, people, facts, .. } = checks;
        let place = format_args!("{} v{} {}", self.place, event.version, event.name);
        report.events += 1;
        if event.version != self.version + 1 {
            report.add(WholeStreams, place, format!("it follows v{}", self.version));
        }
        self.version = event.version;
        if self.name.split_once('/') != Some((&event.aggregate, &event.subject)) {
            report.add(WholeStreams, place, "it belongs to another stream");
        }
        if let Err(error) = blueprint.reread(event) {
            report.add(WholeStreams, place, error);
        }
        people.follow(event);
        if let Some((field, kind)) = people.spot_in_event(event)? {
            report.add(PersonalData, place, format!("its field {field} holds {kind}"));
        }

        let mut faults = vec![];
        if let Some(booking) = decoded(event) {
            faults = self.schedule.add(event, &booking, facts)?;
        } else if let Some(change) = decoded(event) {
            faults = self.account.add(event, &change, facts)?;
        } else if let Some(request) = decoded(event) {
            self.request.add(event, &request);
        } else if let Some(transfer) = decoded::<TransferEvent>(event) {
            let transfer = transfer.data().clone();
            facts.add(
                Case::Transfer(transfer.transfer_id),
                event.time,
                Fact::Transfer(transfer),
            )?;
        }
        faults.into_iter().for_each(|(promise, fault)| report.add(promise, place, fault));
        Ok(())
    }

    pub fn end(self, checks: &mut Checks) -> Result<()> {
        self.request.end(&self.place, checks)
    }
}

/// None for an event of another topic, and for one that is reported as unreadable.
pub fn decoded<E: Event>(event: &Envelope) -> Option<E> {
    event.is_about(E::TOPIC).then(|| E::decode(event).ok())?
}
