//! Decides the commands that wait for one aggregate, in memory, into a single commit.

use std::sync::Arc;

use deuce_kernel::{Aggregate, Cause, Decision, Envelope, Event, Refusal, ensure};
use jiff::Timestamp;
use uuid::Uuid;

use super::{
    Versioned,
    stream::{Stream, stream_name},
};
use crate::{
    Result,
    ports::{Commit, Receipt},
};

pub struct Instruction<A: Aggregate> {
    pub command: A::Command,
    pub likely_new: bool,
    pub cause: Cause,
    pub key: Option<String>,
    /// Set for an idempotent request, and not for a message.
    pub fingerprint: Option<String>,
    pub expected: Option<Vec<u64>>,
    pub objection: Option<Box<Refusal>>,
}

impl<A: Aggregate> Instruction<A> {
    /// A request's key is unique across streams, and a long stream's keys do not fit in memory.
    pub fn key_is_indexed(&self) -> bool {
        self.fingerprint.is_some() || A::SNAPSHOT_FORMAT.is_some()
    }
}

pub struct Verdict<A: Aggregate, After = Versioned<A>> {
    pub decision: Decision<A::Event>,
    pub after: After,
    pub replayed: bool,
}

impl<A: Aggregate, After> Verdict<A, After> {
    pub fn read(after: After) -> Self {
        Self { decision: Ok(vec![]), after, replayed: false }
    }
}

pub struct Draft<'a, A: Aggregate> {
    subject: &'a str,
    now: Timestamp,
    pub head: Versioned<A>,
    pub commit: Commit,
    /// Each with the state after it, unless that would be costly to keep.
    verdicts: Vec<Verdict<A, Option<Versioned<A>>>>,
}

impl<'a, A: Aggregate> Draft<'a, A> {
    pub fn new(subject: &'a str, stream: &Stream<A>, now: Timestamp) -> Self {
        let commit = Commit {
            id: Uuid::now_v7(),
            stream: stream_name::<A>(subject),
            sequence: stream.sequence + 1,
            events: vec![],
            receipts: vec![],
            keys: vec![],
        };
        Self { subject, now, head: stream.head.clone(), commit, verdicts: vec![] }
    }

    /// `earlier` holds the stored commits in which the instruction's key may have a receipt.
    /// Without an instruction, this only reads.
    pub fn add(
        &mut self,
        instruction: Option<&Instruction<A>>,
        earlier: &[Arc<Commit>],
    ) -> Result<()> {
        let Some(instruction) = instruction else {
            self.verdicts.push(Verdict::read(None));
            return Ok(());
        };
        let commits = || earlier.iter().map(Arc::as_ref).chain([&self.commit]);
        let with_key = commits().filter_map(|commit| {
            let key = instruction.key.as_ref()?;
            Some((commit, commit.receipts.iter().find(|receipt| receipt.key == *key)?))
        });
        for (commit, receipt) in with_key {
            if receipt.fingerprint != instruction.fingerprint {
                let detail = "this Idempotency-Key was used for a different request";
                let refusal = Refusal::invalid("idempotency_key_reused", detail);
                self.verdicts.push(Verdict {
                    decision: Err(refusal),
                    after: None,
                    replayed: false,
                });
                return Ok(());
            }
            if commit.stream == self.commit.stream {
                let decision = Self::decision_of(commit, receipt)?;
                let after = self.state_at(receipt, earlier)?;
                self.verdicts.push(Verdict { decision, after, replayed: true });
                return Ok(());
            }
        }
        self.decide(instruction);
        Ok(())
    }

    pub fn has_anything_to_store(&self) -> bool {
        !self.commit.events.is_empty() || !self.commit.receipts.is_empty()
    }

    pub fn finish(self) -> (Versioned<A>, Commit, Vec<Verdict<A>>) {
        let verdicts = self.verdicts.into_iter().map(|Verdict { decision, after, replayed }| {
            Verdict { decision, after: after.unwrap_or_else(|| self.head.clone()), replayed }
        });
        let verdicts = verdicts.collect();
        (self.head, self.commit, verdicts)
    }

    fn decide(&mut self, instruction: &Instruction<A>) {
        let before = self.head.version;
        let as_expected = instruction.expected.as_ref().is_none_or(|any| any.contains(&before));
        let decision = ensure(as_expected, || {
            Refusal::stale(
                "stale_version",
                format!("If-Match is stale: the version is now {before}"),
            )
        })
        .and_then(|()| instruction.objection.clone().map_or(Ok(()), |refusal| Err(*refusal)))
        .and_then(|()| self.head.state.decide(&instruction.command, self.now));

        for event in decision.iter().flatten() {
            self.head.evolve(event);
            let (id, version) = (Uuid::now_v7(), self.head.version);
            let envelope =
                Envelope::new(id, self.subject, version, event, instruction.cause, self.now);
            self.commit.events.push(Arc::new(envelope));
        }
        // A request's outcome stands whatever it was. A message without effect leaves no trace.
        let memorable = instruction.fingerprint.is_some() || self.head.version > before;
        if let Some(key) = instruction.key.as_ref().filter(|_| memorable) {
            self.commit.keys.extend(instruction.key_is_indexed().then(|| key.clone()));
            self.commit.receipts.push(Receipt {
                key: key.clone(),
                fingerprint: instruction.fingerprint.clone(),
                versions: (before, self.head.version),
                refusal: decision.as_ref().err().cloned(),
            });
        }
        let after = A::SNAPSHOT_FORMAT.is_none().then(|| self.head.clone());
        self.verdicts.push(Verdict { decision, after, replayed: false });
    }

    fn decision_of(commit: &Commit, receipt: &Receipt) -> Result<Decision<A::Event>> {
        let (before, after) = receipt.versions;
        let events =
            commit.events.iter().filter(|event| (before + 1..=after).contains(&event.version));
        let events = events.map(|event| A::Event::decode(event)).collect::<Result<_, _>>()?;
        Ok(receipt.refusal.clone().map_or(Ok(events), Err))
    }

    /// For a repeat on a short stream, `earlier` is that whole stream.
    fn state_at(&self, receipt: &Receipt, earlier: &[Arc<Commit>]) -> Result<Option<Versioned<A>>> {
        let mut then = Versioned::default();
        if A::SNAPSHOT_FORMAT.is_none() {
            for commit in earlier {
                then.apply(commit, receipt.versions.1)?;
            }
        }
        Ok((then.version == receipt.versions.1 && then.version > 0).then_some(then))
    }
}
