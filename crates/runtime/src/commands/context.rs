use std::{
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use deuce_kernel::{Aggregate, Cause, Event, Refusal};
use parking_lot::Mutex;
use uuid::Uuid;

use super::{
    Outcome,
    draft::Instruction,
    turns::{Ask, Turns},
};
use crate::{Result, Service, feed::Watch, observe::trace};

/// Longer than it takes to replace a dead relay, so that other services know of what was answered.
const PUBLICATION_PATIENCE: Duration = Duration::from_secs(5);

/// Where commands come from: a request, a reaction or a job. It makes them idempotent and ties
/// their events to their cause.
#[derive(Clone)]
pub struct Context {
    pub(crate) service: Service,
    pub(crate) cause: Cause,
    pub(crate) key: Option<Key>,
    /// The versions of which the aggregate must have one.
    pub(crate) expected: Option<Vec<u64>>,
    pub(crate) objection: Option<Box<Refusal>>,
    /// Where to leave the wait for publication, if the caller does that later.
    pub(crate) unpublished: Option<Unpublished>,
}

/// Makes a repeat of a command, on the same aggregate, change nothing.
#[derive(Clone)]
pub(crate) enum Key {
    Message { event: Uuid, reaction: Arc<str> },
    Step { name: String },
    Request { digest: String, fingerprint: String, usage: Arc<KeyUsage> },
}

/// What became of a request's key.
#[derive(Default)]
pub(crate) struct KeyUsage {
    /// A command was sent under it.
    pub consulted: AtomicBool,
    pub replayed: AtomicBool,
}

impl Key {
    pub fn text(&self) -> String {
        match self {
            Self::Message { event, reaction } => {
                let mut buffer = Uuid::encode_buffer();
                [&*event.hyphenated().encode_lower(&mut buffer), ":", &**reaction].concat()
            }
            Self::Step { name } => format!("once/{name}"),
            Self::Request { digest, .. } => digest.clone(),
        }
    }

    /// What a repeat must ask. Only an outcome with one is kept whatever it was.
    pub fn fingerprint(&self) -> Option<&str> {
        match self {
            Self::Message { .. } => None,
            Self::Step { .. } => Some(""),
            Self::Request { fingerprint, .. } => Some(fingerprint),
        }
    }
}

pub(crate) type Unpublished = Arc<Mutex<Vec<Publication>>>;

/// A write is acknowledged once it is on the service's stream, where readers can wait for it.
pub(crate) struct Publication(Arc<Watch>, u64);

impl Publication {
    /// Gives up in an outage. The write is durable, so the relay will get to it.
    pub async fn wait_for(all: impl IntoIterator<Item = Self>) {
        let published = async {
            for Self(watch, version) in all {
                watch.reach(version).await;
            }
        };
        tokio::time::timeout(PUBLICATION_PATIENCE, published).await.ok();
    }
}

impl Context {
    /// The start of a saga, as a scheduled job makes one.
    pub fn new(service: &Service) -> Self {
        let saga = Uuid::now_v7();
        // That the trace has the saga's id says that no request's span is above its events.
        let traceparent = trace::start(saga.as_u128(), rand::random());
        Self::caused_by(service, Cause { correlation_id: saga, causation_id: saga, traceparent })
    }

    pub(crate) fn caused_by(service: &Service, cause: Cause) -> Self {
        Self {
            service: service.clone(),
            cause,
            key: None,
            expected: None,
            objection: None,
            unpublished: None,
        }
    }

    /// For one of several commands on the same aggregate, or one item of many: each part is
    /// idempotent by itself, has its own [`new_id`](Self::new_id), and ignores `If-Match`.
    pub fn part(&self, label: impl std::fmt::Display) -> Self {
        let mut part = Self { expected: None, ..self.clone() };
        match &mut part.key {
            Some(Key::Message { reaction, .. }) => *reaction = format!("{reaction}/{label}").into(),
            Some(Key::Step { name } | Key::Request { digest: name, .. }) => {
                *name = format!("{name}/{label}")
            }
            None => {}
        }
        part
    }

    /// For a step that different messages may ask for. On each aggregate, only the first command
    /// sent under this name is decided. Its outcome, a refusal too, answers all that follow.
    pub fn once(&self, name: impl std::fmt::Display) -> Self {
        Self { key: Some(Key::Step { name: name.to_string() }), expected: None, ..self.clone() }
    }

    /// For a check outside the aggregate whose result can change. Its refusal is then the outcome
    /// of the command, so a repeat of one that has passed is not refused.
    pub fn unless(&self, objection: Option<Refusal>) -> Self {
        Self { objection: objection.map(Box::new), ..self.clone() }
    }

    /// An id for something new. A repeat of the same request or message gets the same id.
    pub fn new_id<Id: From<Uuid>>(&self) -> Id {
        let derived = |key: &Key| Uuid::new_v5(&Uuid::NAMESPACE_OID, key.text().as_bytes());
        self.key.as_ref().map_or_else(Uuid::now_v7, derived).into()
    }

    /// Decides a command on the aggregate's latest state, and stores the events durably.
    pub async fn execute<A: Aggregate>(
        &self,
        id: &A::Id,
        command: A::Command,
    ) -> Result<Outcome<A>> {
        self.submit(id, command, false).await
    }

    /// The same as [`execute`](Self::execute), but quicker if the aggregate is new.
    pub async fn create<A: Aggregate>(
        &self,
        id: &A::Id,
        command: A::Command,
    ) -> Result<Outcome<A>> {
        self.submit(id, command, true).await
    }

    async fn submit<A: Aggregate>(
        &self,
        id: &A::Id,
        command: A::Command,
        likely_new: bool,
    ) -> Result<Outcome<A>> {
        let subject = id.to_string();
        let watch = self.service.feed().watch(A::Event::TOPIC.aggregate, &subject);
        let instruction = Instruction {
            command,
            likely_new,
            cause: self.cause,
            key: self.key.as_ref().map(Key::text),
            fingerprint: self.key.as_ref().and_then(Key::fingerprint).map(str::to_owned),
            expected: self.expected.clone(),
            objection: self.objection.clone(),
        };
        let verdict = Turns::<A>::submit(&self.service, &subject, Ask::Decide(instruction)).await?;
        if let Some(Key::Request { usage, .. }) = &self.key {
            usage.consulted.store(true, Relaxed);
            usage.replayed.fetch_or(verdict.replayed, Relaxed);
        }
        let events = verdict.decision?;
        let version = verdict.after.version;
        if !events.is_empty() && !verdict.replayed {
            let publication = Publication(watch.clone(), version);
            match &self.unpublished {
                Some(later) => later.lock().push(publication),
                None => Publication::wait_for([publication]).await,
            }
        }
        Ok(Outcome {
            state: verdict.after.state,
            version,
            events,
            replayed: verdict.replayed,
            watch,
        })
    }
}

impl Deref for Context {
    type Target = Service;

    fn deref(&self) -> &Service {
        &self.service
    }
}
