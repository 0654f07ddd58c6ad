//! Starting, watching and stopping a service's background work.

use std::{sync::atomic::AtomicU64, time::Duration};

use futures::{
    FutureExt,
    future::{join_all, try_join_all},
};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use utoipa::ToSchema;

use crate::{
    Error, Result, Service,
    backoff::Pauses,
    blueprint::{Job, Task},
    outlast_outages,
    ports::{Dependency, Migration, Tail},
};

const WIPE_CHECK_PAUSE: Duration = Duration::from_secs(1);
const PING_PATIENCE: Duration = Duration::from_secs(2);
const LAST_ROWS_PATIENCE: Duration = Duration::from_secs(1);
const DRAIN_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Lifecycle {
    started: watch::Sender<Option<Result<()>>>,
    /// Consumers and jobs finish the batch in hand.
    stopping: CancellationToken,
    workers: TaskTracker,
    /// Everything else ends, including the relay and feed that the workers needed until now.
    stopped: CancellationToken,
    relay: TaskTracker,
    /// Changes when rows were put right outside the flow of events.
    pub latest_repair: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Up,
    Down,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub name: String,
    pub status: Status,
}

impl Check {
    pub fn new(name: &str, up: bool) -> Self {
        Self { name: name.to_owned(), status: if up { Status::Up } else { Status::Down } }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub status: Status,
    pub checks: Vec<Check>,
}

/// Checks of one name merge into one, which is up only if all were.
impl FromIterator<Check> for Health {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        let mut checks: Vec<_> = checks.into_iter().collect();
        checks.sort_by_key(|check| (check.name.clone(), check.status == Status::Up));
        checks.dedup_by(|later, first| later.name == first.name);
        let up = checks.iter().all(|check| check.status == Status::Up);
        Self { status: if up { Status::Up } else { Status::Down }, checks }
    }
}

impl Service {
    /// Waits until the databases are reachable and prepared. Fails if they never can be.
    pub async fn started(&self) -> Result<()> {
        let mut started = self.lifecycle().started.subscribe();
        let outcome = started.wait_for(Option::is_some).await.map_err(Error::internal)?;
        outcome.clone().unwrap_or(Ok(()))
    }

    /// Each database by name, and the service itself: up once its read model is current.
    pub async fn health(&self) -> Health {
        let ports = self.ports();
        let dependencies: [&dyn Dependency; 3] = [&*ports.store, &*ports.bus, &*ports.read_model];
        let mut probes: Vec<_> =
            dependencies.iter().map(|each| (each.name(), each.ping())).collect();
        probes.push((
            self.name(),
            async { self.started().await.and(self.read().await).map(drop) }.boxed(),
        ));
        let check = async |(name, probe)| {
            Check::new(name, matches!(timeout(PING_PATIENCE, probe).await, Ok(Ok(()))))
        };
        let checks: Vec<_> = probes.into_iter().map(check).collect();
        join_all(checks).await.into_iter().collect()
    }

    pub async fn stop(&self) {
        // Projections let events gather, and a stopped store should still pass an audit.
        timeout(LAST_ROWS_PATIENCE, self.await_projections(None)).await.ok();
        let lifecycle = self.lifecycle();
        lifecycle.stopping.cancel();
        lifecycle.workers.close();
        timeout(DRAIN_PATIENCE, lifecycle.workers.wait()).await.ok();
        lifecycle.stopped.cancel();
        lifecycle.relay.close();
        timeout(DRAIN_PATIENCE, lifecycle.relay.wait()).await.ok();
    }

    pub fn is_stopping(&self) -> bool {
        self.lifecycle().stopping.is_cancelled()
    }

    /// Runs work in the background. Stopping gives it a few seconds to end.
    pub fn spawn(&self, work: impl Future<Output = Result<()>> + Send + 'static) {
        let (name, stopped) = (self.name(), self.lifecycle().stopped.clone());
        self.lifecycle().workers.spawn(async move {
            if let Some(Err(error)) = stopped.run_until_cancelled(work).await {
                tracing::warn!(service = name, %error, "background work failed");
            }
        });
    }

    /// A request that comes just before the service has started waits for it.
    pub(crate) async fn started_soon(&self) -> Result<()> {
        if let Some(outcome) = &*self.lifecycle().started.borrow() {
            return outcome.clone();
        }
        let starting = |_| Error::unavailable(self.name(), "it is starting");
        timeout(PING_PATIENCE, self.started()).await.map_err(starting)?
    }

    pub(crate) fn launch(
        &self,
        migrations: Vec<Migration>,
        first_tasks: Vec<Task>,
        jobs: Vec<Job>,
    ) {
        let service = self.clone();
        tokio::spawn(self.lifecycle().stopping.clone().run_until_cancelled_owned(async move {
            let starting = async {
                let tail = outlast_outages("start", || service.prepare(&migrations)).await?;
                service.begin_work(tail, migrations, jobs);
                for task in first_tasks {
                    outlast_outages("start", || task(service.clone())).await?;
                }
                Ok(())
            };
            service.lifecycle().started.send_replace(Some(starting.await));
        }));
    }

    async fn prepare(&self, migrations: &[Migration]) -> Result<Box<dyn Tail>> {
        self.ports().store.prepare().await?;
        self.refuse_an_unfinished_restore().await?;
        self.migrate(migrations).await?;
        self.ports().bus.tail(self.name()).await
    }

    async fn migrate(&self, migrations: &[Migration]) -> Result<()> {
        let rewinds =
            self.projectors().iter().map(|consumer| self.ports().bus.rewind(&consumer.group));
        let refill = try_join_all(rewinds.collect::<Vec<_>>()).map(|rewound| rewound.map(drop));
        self.ports().read_model.migrate(migrations, refill.boxed()).await
    }

    fn begin_work(&self, tail: Box<dyn Tail>, migrations: Vec<Migration>, mut jobs: Vec<Job>) {
        let (bus, stopped) = (self.ports().bus.clone(), self.lifecycle().stopped.clone());
        tokio::spawn(stopped.clone().run_until_cancelled_owned(self.clone().follow(tail)));
        self.lifecycle().relay.spawn(async move { bus.relay(stopped).await });

        for consumer in self.projectors().iter().chain(self.reactors()) {
            self.spawn(consumer.clone().run(self.clone()));
        }
        // A wiped read model has lost its migrations too, and is refilled as on the first day.
        let notice_a_wipe = move |service: Service| {
            let migrations = migrations.clone();
            async move { service.migrate(&migrations).await }.boxed()
        };
        jobs.push(Job {
            doing: "check the read model",
            pause: WIPE_CHECK_PAUSE,
            run: Box::new(notice_a_wipe),
        });
        for job in jobs {
            self.spawn(self.clone().repeat(job));
        }
    }

    async fn follow(self, mut tail: Box<dyn Tail>) {
        let mut pauses = Pauses::default();
        loop {
            match tail.next().await {
                Ok(events) => {
                    pauses = Pauses::default();
                    self.feed().announce(&events);
                    self.observer().published(events);
                }
                Err(error) => {
                    self.feed().interrupt();
                    pauses.after("follow events", &error).await;
                    self.observer().may_have_missed_events();
                }
            }
        }
    }

    async fn repeat(self, job: Job) -> Result<()> {
        let mut failing = false;
        while self.lifecycle().stopping.run_until_cancelled(sleep(job.pause)).await.is_some() {
            let failure = (job.run)(self.clone()).await.err();
            if let Some(error) = failure.as_ref().filter(|_| !failing) {
                tracing::warn!(service = self.name(), %error, "cannot {}", job.doing);
            }
            failing = failure.is_some();
        }
        Ok(())
    }
}
