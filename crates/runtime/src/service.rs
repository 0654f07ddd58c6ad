use std::{
    any::{Any, TypeId},
    sync::{Arc, OnceLock, Weak},
};

use axum::Router;
use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::RwLock;

use crate::{
    Blueprint, Clock, Error, Records, Result,
    consumers::{Consumer, Projections},
    feed::Feed,
    http,
    journal::Journal,
    lifecycle::Lifecycle,
    observe::Observer,
    ports::{Api, Ports},
};

/// A running service: the handle through which its routes, reactions and jobs reach its data.
#[derive(Clone)]
pub struct Service(Arc<Parts>);

struct Parts {
    name: &'static str,
    clock: Clock,
    ports: Ports,
    /// Weak, because the API holds this service's routes.
    api: OnceLock<Weak<dyn Api>>,
    journal: Journal,
    records: Records,
    feed: Arc<Feed>,
    observer: Observer,
    projectors: Vec<Arc<Consumer>>,
    reactors: Vec<Arc<Consumer>>,
    lifecycle: Lifecycle,
    locals: RwLock<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Service {
    /// Returns at once, with the service's routes. They answer 503 until it has [`started`](Self::started).
    pub fn start(blueprint: Blueprint, ports: Ports, clock: Clock) -> (Self, Router) {
        let Blueprint { name, projections, reactions, .. } = blueprint;
        let projectors = Self::projectors_of(name, &projections);
        let reactors = Consumer::for_each_source(&format!("{name}.reactions"), Arc::new(reactions));
        let observer = Observer::new(blueprint.observed, &blueprint.published);
        let service = Self::assemble(name, ports, clock, observer, projectors, reactors);
        service.launch(blueprint.migrations, blueprint.first_tasks, blueprint.jobs);
        let routes = Router::from(blueprint.routes).merge(blueprint.internal_routes);
        let router = http::serve(&service, routes, blueprint.body_limit);
        (service, router)
    }

    pub(crate) fn projectors_of(name: &str, projections: &Projections) -> Vec<Arc<Consumer>> {
        Consumer::for_each_source(&format!("{name}.projections"), Arc::new(projections.clone()))
    }

    pub(crate) fn assemble(
        name: &'static str,
        ports: Ports,
        clock: Clock,
        observer: Observer,
        projectors: Vec<Arc<Consumer>>,
        reactors: Vec<Arc<Consumer>>,
    ) -> Self {
        Self(Arc::new(Parts {
            name,
            journal: Journal::new(&ports),
            records: Records::new(&ports.store, clock.clone()),
            clock,
            ports,
            api: OnceLock::new(),
            feed: Arc::default(),
            observer,
            projectors,
            reactors,
            lifecycle: Lifecycle::default(),
            locals: RwLock::default(),
        }))
    }

    pub fn name(&self) -> &'static str {
        self.0.name
    }

    pub fn now(&self) -> Timestamp {
        self.0.clock.now()
    }

    pub fn connect(&self, api: &Arc<dyn Api>) {
        self.0.api.get_or_init(|| Arc::downgrade(api));
    }

    pub fn api(&self) -> Result<Arc<dyn Api>> {
        let api = self.0.api.get().and_then(Weak::upgrade);
        api.ok_or_else(|| Error::unavailable(self.name(), "it is starting or stopping"))
    }

    pub fn records(&self) -> &Records {
        &self.0.records
    }

    /// This replica's one value of a type, such as a [`Cache`](crate::Cache).
    pub fn local<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let existing = self.0.locals.read().get(&TypeId::of::<T>()).cloned();
        let value = existing.unwrap_or_else(|| {
            let mut locals = self.0.locals.write();
            locals.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone()
        });
        value.downcast().expect("a value is stored under its own type")
    }

    pub(crate) fn ports(&self) -> &Ports {
        &self.0.ports
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.0.journal
    }

    pub(crate) fn feed(&self) -> &Arc<Feed> {
        &self.0.feed
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.0.observer
    }

    pub(crate) fn projectors(&self) -> &[Arc<Consumer>] {
        &self.0.projectors
    }

    pub(crate) fn reactors(&self) -> &[Arc<Consumer>] {
        &self.0.reactors
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.0.lifecycle
    }
}
