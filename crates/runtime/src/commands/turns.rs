//! Gives each aggregate one writer per process. Whatever queues up during a write is decided
//! together in the next turn, so a hot aggregate gets faster under load, not slower.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use deuce_kernel::Aggregate;
use futures::{FutureExt, future::try_join_all};
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::Instant};

use super::{
    Versioned,
    draft::{Draft, Instruction, Verdict},
    stream::{Stream, stream_name},
};
use crate::{
    Error, Result, Service,
    ports::{Commit, StreamPosition},
};

const CACHED_AGGREGATES: usize = 10_000;
const COMMANDS_PER_TURN: usize = 256;
const ATTEMPTS_PER_TURN: u64 = 40;

type Job<A> = (Option<Instruction<A>>, oneshot::Sender<Result<Verdict<A>>>);

pub struct Turns<A: Aggregate> {
    /// A subject is a key for as long as its task runs.
    queues: Mutex<HashMap<String, Vec<Job<A>>>>,
    /// With the moment when it was last known to be current.
    cache: quick_cache::sync::Cache<String, Arc<(Stream<A>, Instant)>>,
}

impl<A: Aggregate> Default for Turns<A> {
    fn default() -> Self {
        Self { queues: Mutex::default(), cache: quick_cache::sync::Cache::new(CACHED_AGGREGATES) }
    }
}

impl<A: Aggregate> Turns<A> {
    pub async fn read(service: &Service, subject: &str) -> Result<Versioned<A>> {
        Ok(Self::submit(service, subject, None).await?.after)
    }

    /// `suffices` is given the cached version and its age.
    pub async fn read_unless_cached(
        service: &Service,
        subject: &str,
        suffices: impl Fn(u64, Duration) -> bool,
    ) -> Result<Versioned<A>> {
        match service.local::<Self>().cache.get(subject).as_deref() {
            Some((stream, at)) if suffices(stream.head.version, at.elapsed()) => {
                Ok(stream.head.clone())
            }
            _ => Self::read(service, subject).await,
        }
    }

    pub async fn submit(
        service: &Service,
        subject: &str,
        instruction: Option<Instruction<A>>,
    ) -> Result<Verdict<A>> {
        let (caller, verdict) = oneshot::channel();
        service.local::<Self>().enqueue(service, subject, (instruction, caller));
        verdict.await.map_err(|_| Error::internal("deciding a command panicked"))?
    }

    fn enqueue(self: Arc<Self>, service: &Service, subject: &str, job: Job<A>) {
        let mut queues = self.queues.lock();
        if let Some(queue) = queues.get_mut(subject) {
            return queue.push(job);
        }
        queues.insert(subject.to_owned(), vec![job]);
        drop(queues);
        tokio::spawn(self.drain(service.clone(), subject.to_owned()));
    }

    async fn drain(self: Arc<Self>, service: Service, subject: String) {
        while let Some(jobs) = self.next_jobs(&subject) {
            let (instructions, callers): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
            let turn = AssertUnwindSafe(self.turn(&service, &subject, &instructions));
            match turn.catch_unwind().await {
                Ok(Ok(verdicts)) => {
                    for (caller, verdict) in callers.into_iter().zip(verdicts) {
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
        Some(queue.drain(..queue.len().min(COMMANDS_PER_TURN)).collect())
    }

    /// Decides on what is in memory. The append proves that this was current; a turn that stores
    /// nothing, such as a refusal, proves it by reading.
    async fn turn(
        &self,
        service: &Service,
        subject: &str,
        instructions: &[Option<Instruction<A>>],
    ) -> Result<Vec<Verdict<A>>> {
        let (name, started) = (stream_name::<A>(subject), Instant::now());
        let likely_new =
            instructions.iter().all(|each| each.as_ref().is_some_and(|it| it.likely_new));
        let (mut stream, mut current) = match self.cache.get(subject) {
            Some(cached) => (cached.0.clone(), false),
            None if likely_new => (Stream::default(), false),
            None => (Stream::load(service, &name).await?, true),
        };
        for attempt in 0..ATTEMPTS_PER_TURN {
            let lookups =
                instructions.iter().map(|each| earlier(service, &name, &stream, each.as_ref()));
            let earlier = try_join_all(lookups).await?;
            let mut draft = Draft::new(subject, &stream, service.now());
            for (instruction, earlier) in instructions.iter().zip(&earlier) {
                draft.add(instruction.as_ref(), earlier)?;
            }
            let has_anything_to_store = draft.has_anything_to_store();
            let (head, commit, verdicts) = draft.finish();

            if has_anything_to_store {
                service.ports().bus.expect_commits();
                let (commit, stored) = service.journal().append.call(commit).await?;
                if !stored {
                    // Uneven pauses let two replicas that fight over one aggregate take turns.
                    if attempt > 0 {
                        let pause = Duration::from_millis(rand::random_range(0..=attempt));
                        tokio::time::sleep(pause).await;
                    }
                    current = stream.catch_up(service, &name).await?;
                    continue;
                }
                let before = std::mem::replace(&mut stream.head, head).version;
                stream.note(&commit);
                service.observer().instruments.stored(service, &commit.events);
                stream.snapshot_if_due(service, &name, before);
            } else if !current && stream.catch_up(service, &name).await? {
                current = true;
                continue;
            }
            self.cache.insert(subject.to_owned(), Arc::new((stream, started)));
            return Ok(verdicts);
        }
        Err(Error::unavailable(service.name(), format!("{name} is changing too fast")))
    }
}

/// The commits in which an instruction may already have been handled. One that is stored after
/// this look makes the append fail, so nothing slips between.
async fn earlier<A: Aggregate>(
    service: &Service,
    name: &str,
    stream: &Stream<A>,
    instruction: Option<&Instruction<A>>,
) -> Result<Vec<Arc<Commit>>> {
    let Some((instruction, key)) = instruction.and_then(|it| Some((it, it.key.as_ref()?))) else {
        return Ok(vec![]);
    };
    if stream.handled.contains(key) {
        let start = StreamPosition { stream: name.to_owned(), sequence: 0 };
        Ok(service.journal().load.call(start).await?.into_iter().map(Arc::new).collect())
    } else if instruction.key_is_indexed() {
        service.journal().find.call(key.clone()).await
    } else {
        Ok(vec![])
    }
}
