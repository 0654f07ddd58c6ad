use std::time::Duration;

use axum::Router;
use deuce_kernel::{Envelope, Event, EventType, Topic};
use futures::{FutureExt, future::BoxFuture};
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use crate::{
    Reaction, Result, Row, Service,
    consumers::{Projections, Reactions},
    http,
    maintenance::Codec,
    observe::{self, Audience},
    ports::Migration,
};

/// Everything that makes one service differ from another.
pub struct Blueprint {
    pub(crate) name: &'static str,
    pub(crate) published: Vec<(Topic, &'static [EventType])>,
    pub(crate) codecs: Vec<Codec>,
    pub(crate) observed: observe::Declared,
    pub(crate) migrations: Vec<Migration>,
    pub(crate) projections: Projections,
    pub(crate) reactions: Reactions,
    pub(crate) first_tasks: Vec<Task>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) routes: OpenApiRouter<Service>,
    pub(crate) internal_routes: Router<Service>,
    pub(crate) body_limit: usize,
}

pub(crate) type Task = Box<dyn Fn(Service) -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub(crate) struct Job {
    pub doing: &'static str,
    pub pause: Duration,
    pub run: Task,
}

impl Blueprint {
    pub fn new(name: &'static str) -> Self {
        let blueprint = Self {
            name,
            published: vec![],
            codecs: vec![],
            observed: observe::Declared::default(),
            migrations: vec![],
            projections: Projections::default(),
            reactions: Reactions::default(),
            first_tasks: vec![],
            jobs: vec![],
            routes: OpenApiRouter::new(),
            internal_routes: Router::new(),
            body_limit: http::BODY_LIMIT,
        };
        let blueprint =
            blueprint.every(Duration::from_secs(1), "heed operators", Service::heed_operators);
        blueprint.every(Duration::from_secs(600), "delete expired records", |service| async move {
            service.ports().store.delete_expired_records(service.now()).await
        })
    }

    /// Adds a part that several services have.
    pub fn with(self, part: impl FnOnce(Self) -> Self) -> Self {
        part(self)
    }

    pub fn publishes<E: Event>(mut self) -> Self {
        assert_eq!(E::TOPIC.service, self.name, "a service publishes only its own events");
        self.published.push((E::TOPIC, E::TYPES));
        self.codecs.push(Codec::of::<E>());
        self
    }

    /// Who sees these events at `GET /events`. Without this, only operators do.
    pub fn shows<E: Event>(mut self, audience: fn(&Envelope, E) -> Audience) -> Self {
        self.observed.audiences.add(audience);
        self
    }

    /// The types of event with which a saga ends, so that its duration and outcome are measured.
    pub fn ends_saga(mut self, saga: &'static str, events: &[&'static str]) -> Self {
        self.observed.saga_ends.extend(events.iter().map(|event| (saga, *event)));
        self
    }

    /// Adding a migration makes the projections see every event again.
    pub fn migration(mut self, name: &'static str, sql: &'static str) -> Self {
        self.migrations.push(Migration { name, sql });
        self
    }

    pub fn project<E: Event>(mut self, rows: fn(&Envelope, E) -> Vec<Row>) -> Self {
        self.projections
            .add(move |_, envelope, event| std::future::ready(Ok(rows(envelope, event))));
        self
    }

    /// A projection that also needs the service's [`records`](Service::records).
    pub fn project_with_records<E: Event, F>(mut self, rows: fn(Service, E) -> F) -> Self
    where
        F: Future<Output = Result<Vec<Row>>> + Send + 'static,
    {
        self.projections.add(move |service, _, event| rows(service.clone(), event));
        self
    }

    /// An event may come late, early or twice, and after a recovery all come again, however old.
    /// An error, a refusal too, sets it aside as a dead letter; an outage is waited out.
    ///
    /// `name` is stored with each effect to recognise a repeat, so it must never change.
    pub fn react<E: Event, F>(mut self, name: &'static str, react: fn(Reaction, E) -> F) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.reactions.add(name, E::TOPIC, react);
        self
    }

    /// The same as [`react`](Self::react), but only to [changes](Topic::changes).
    pub fn react_to_changes<E: Event, F>(
        mut self,
        name: &'static str,
        react: fn(Reaction, E) -> F,
    ) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.reactions.add(name, E::TOPIC.changes(), react);
        self
    }

    /// Runs at every start, before the first request. It is repeated through an outage.
    pub fn before_serving<F>(mut self, task: impl Fn(Service) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.first_tasks.push(Box::new(move |service| task(service).boxed()));
        self
    }

    /// Runs a job again and again, on every replica. `doing` completes "cannot …" in the log.
    pub fn every<F>(
        mut self,
        pause: Duration,
        doing: &'static str,
        job: impl Fn(Service) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.jobs.push(Job { doing, pause, run: Box::new(move |service| job(service).boxed()) });
        self
    }

    /// Public routes, which are served under `/api/v1`.
    pub fn routes(mut self, routes: OpenApiRouter<Service>) -> Self {
        self.routes = self.routes.nest(http::API_ROOT, routes);
        self
    }

    /// Routes that the gateway calls for itself and never passes on. They start with `/internal`.
    pub fn internal_routes(mut self, routes: Router<Service>) -> Self {
        self.internal_routes = self.internal_routes.merge(routes);
        self
    }

    /// Raises the limit on request bodies, for a service that takes files.
    pub fn body_limit(self, bytes: usize) -> Self {
        Self { body_limit: bytes, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn largest_body(&self) -> usize {
        self.body_limit
    }

    pub fn published(&self) -> &[(Topic, &'static [EventType])] {
        &self.published
    }

    pub fn openapi(&self) -> OpenApi {
        http::with_conventions(self.name, self.routes.get_openapi().clone())
    }
}
