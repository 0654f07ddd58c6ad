//! Gives each aggregate one writer per process. Whatever queues up during a write is decided
//! together in the next turn, so a hot aggregate gets faster under load, not slower.

use std::{collections::BTreeMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use deuce_kernel::Aggregate;
use foldhash::HashMap;
use futures::{FutureExt, future::try_join_all};
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::oneshot;

use super::{
    Versioned,
    draft::{Draft, Instruction, Verdict},
    stream::{Stream, stream_name},
};
use crate::{
    Error, Result, Service,
    ports::{Commit, StreamPosition},
    recent::cache_of_recent,
};

pub const CACHED_AGGREGATES: usize = 4_000;
const COMMANDS_PER_TURN: usize = 256;
const ATTEMPTS_PER_TURN: u64 = 40;

pub enum Ask<A: Aggregate> {
    Decide(Instruction<A>),
    Latest,
    /// Memory will do if it has got to this version, as it may have once the turn in hand ends.
    AtLeast(u64),
}

impl<A: Aggregate> Ask<A> {
    fn instruction(&self) -> Option<&Instruction<A>> {
        if let Self::Decide(instruction) = self { Some(instruction) } else { None }
    }

    fn is_met_by(&self, head: &Versioned<A>) -> bool {
        matches!(self, Self::AtLeast(version) if head.version >= *version)
    }
}

type Job<A> = (Ask<A>, oneshot::Sender<Result<Verdict<A>>>);

pub struct Turns<A: Aggregate> {
    /// A subject is a key for as long as its task runs.
    queues: Mutex<HashMap<Arc<str>, Vec<Job<A>>>>,
    cache: Cache<Arc<str>, Arc<Stream<A>>>,
}

impl<A: Aggregate> Default for Turns<A> {
    fn default() -> Self {
        Self { queues: Mutex::default(), cache: cache_of_recent(CACHED_AGGREGATES) }
    }
}

impl<A: Aggregate> Turns<A> {
    pub fn cached(service: &Service, subject: &str) -> Option<Versioned<A>> {
        service.local::<Self>().cache.get(subject).map(|cached| cached.head.clone())
    }

    pub async fn submit(service: &Service, subject: &str, ask: Ask<A>) -> Result<Verdict<A>> {
        let (caller, verdict) = oneshot::channel();
        service.local::<Self>().enqueue(service, subject, (ask, caller));
        verdict.await.map_err(|_| Error::internal("deciding a command panicked"))?
    }

    fn enqueue(self: Arc<Self>, service: &Service, subject: &str, job: Job<A>) {
        let mut queues = self.queues.lock();
        if let Some(queue) = queues.get_mut(subject) {
            return queue.push(job);
        }
        let subject = Arc::<str>::from(subject);
        queues.insert(subject.clone(), vec![job]);
        drop(queues);
        tokio::spawn(self.drain(service.clone(), subject));
    }

    async fn drain(self: Arc<Self>, service: Service, subject: Arc<str>) {
        while let Some(jobs) = self.next_jobs(&subject) {
            let turn = AssertUnwindSafe(self.turn(&service, &subject, &jobs)).catch_unwind().await;
            let callers = jobs.into_iter().map(|(_, caller)| caller);
            match turn {
                Ok(Ok(verdicts)) => {
                    for (caller, verdict) in callers.zip(verdicts) {
                        caller.send(Ok(verdict)).ok();
                    }
                }
                Ok(Err(error)) => {
                    for caller in callers {
                        caller.send(Err(error.clone())).ok();
                    }
                }
                Err(_panic) => drop(callers),
            }
        }
    }

    fn next_jobs(&self, subject: &str) -> Option<Vec<Job<A>>> {
        let mut queues = self.queues.lock();
        let queue = queues.get_mut(subject)?;
        if queue.is_empty() {
            queues.remove(subject);
            return None;
        }
        let later = queue.split_off(queue.len().min(COMMANDS_PER_TURN));
        Some(std::mem::replace(queue, later))
    }

    /// Decides on what is in memory. The append proves that this was current; a turn that stores
    /// nothing, such as a refusal, proves it by reading.
    async fn turn(
        &self,
        service: &Service,
        subject: &Arc<str>,
        jobs: &[Job<A>],
    ) -> Result<Vec<Verdict<A>>> {
        let name = stream_name::<A>(subject);
        let instructions = || jobs.iter().map(|(ask, _)| ask.instruction());
        let likely_new = instructions().all(|each| each.is_some_and(|it| it.likely_new));
        let cached = self.cache.get(subject);
        let mut is_fresh = cached.is_none() && !likely_new;
        let mut stream = match cached {
            Some(cached) if jobs.iter().all(|(ask, _)| ask.is_met_by(&cached.head)) => {
                return Ok(jobs.iter().map(|_| Verdict::read(cached.head.clone())).collect());
            }
            Some(cached) => Stream::clone(&cached),
            None => Stream::default(),
        };
        if is_fresh {
            stream.catch_up(service, &name).await?;
        }
        for attempt in 0..ATTEMPTS_PER_TURN {
            let earlier = earlier(service, &name, &stream, jobs).await?;
            let mut draft = Draft::new(subject, &stream, service.now());
            for (at, instruction) in instructions().enumerate() {
                draft.add(instruction, earlier.get(&at).map_or(&[], Vec::as_slice))?;
            }
            let has_anything_to_store = draft.has_anything_to_store();
            let (head, commit, verdicts) = draft.finish();

            if has_anything_to_store {
                let (commit, stored) = service.journal().append.call(commit).await?;
                if !stored {
                    // Uneven pauses let two replicas that fight over one aggregate take turns.
                    if attempt > 0 {
                        let pause = Duration::from_millis(rand::random_range(0..=attempt));
                        tokio::time::sleep(pause).await;
                    }
                    is_fresh = stream.catch_up(service, &name).await?;
                    continue;
                }
                let before = std::mem::replace(&mut stream.head, head).version;
                stream.note(&commit);
                service.observer().instruments.stored(service, &commit.events);
                stream.snapshot_if_due(service, &name, before);
            } else if !is_fresh && stream.catch_up(service, &name).await? {
                is_fresh = true;
                continue;
            }
            self.cache.insert(subject.clone(), Arc::new(stream));
            return Ok(verdicts);
        }
        Err(Error::unavailable(service.name(), format!("{name} is changing too fast")))
    }
}

/// For each job that may have been handled already, by its place, the commits to look in. One
/// that is stored after this look makes the append fail, so nothing slips between.
async fn earlier<A: Aggregate>(
    service: &Service,
    name: &str,
    stream: &Stream<A>,
    jobs: &[Job<A>],
) -> Result<BTreeMap<usize, Vec<Arc<Commit>>>> {
    let mut lookups = vec![];
    for (at, (ask, _)) in jobs.iter().enumerate() {
        let Ask::Decide(instruction @ Instruction { key: Some(key), .. }) = ask else { continue };
        let is_known = stream.handled.contains(key);
        if is_known || instruction.key_is_indexed() {
            lookups.push(async move {
                let commits = if is_known {
                    let start = StreamPosition { stream: name.to_owned(), sequence: 0 };
                    service.journal().load.call(start).await?.into_iter().map(Arc::new).collect()
                } else {
                    service.journal().find.call(key.clone()).await?
                };
                Ok::<_, Error>((at, commits))
            });
        }
    }
    Ok(try_join_all(lookups).await?.into_iter().collect())
}
