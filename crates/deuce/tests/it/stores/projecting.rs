//! How events reach the tables.

use std::sync::Mutex;

use async_trait::async_trait;
use deuce_runtime::{
    Blueprint, Clock, Result, Service,
    ports::{Dependency, ReadModel},
};
use futures::future::BoxFuture;
use serde_json::Value;

use super::*;
use crate::app::run;

/// Keeps only the size of each transaction.
#[derive(Default)]
struct Sizes(Mutex<Vec<usize>>);

#[async_trait]
impl Dependency for Sizes {
    fn name(&self) -> &'static str {
        "sizes"
    }

    async fn ping(&self) -> Result<()> {
        Ok(())
    }
}

#[async_trait]
impl ReadModel for Sizes {
    async fn migrate(&self, _: &[Migration], _: BoxFuture<'_, Result<()>>) -> Result<()> {
        Ok(())
    }

    async fn query(&self, _: String, _: Vec<Value>) -> Result<Vec<Vec<Value>>> {
        Ok(vec![])
    }

    async fn upsert(&self, rows: Vec<Row>) -> Result<()> {
        self.0.lock().unwrap().push(rows.len());
        Ok(())
    }
}

/// A service that makes this many rows of each event.
fn projecting<const ROWS: usize>(ports: Ports) -> (Service, Arc<Sizes>) {
    let blueprint = Blueprint::new("court").project(|event, _: RulesEvent| {
        (0..ROWS).map(|line| Row::new("lines", format!("{}/{line}", event.subject))).collect()
    });
    let sizes = Arc::new(Sizes::default());
    let ports = Ports { read_model: sizes.clone(), ..ports };
    (Service::start(blueprint, ports, Clock::default()).0, sizes)
}

#[test]
fn many_rows_are_written_in_several_transactions_but_those_of_one_event_together() {
    run(async {
        let (ports, _folder) = ports(Backend::Embedded).await;
        let commits = ["a", "b", "c", "d", "e"].map(|subject| commit(subject, 1));
        ports.store.append(&commits).await.unwrap();
        let (service, sizes) = projecting::<6000>(ports);

        eventually("all are projected", || async { service.read().await.ok() }).await;
        assert_eq!(*sizes.0.lock().unwrap(), [12_000, 12_000, 6000]);
        service.stop().await;
    });
}

#[test]
fn events_that_are_gathering_are_projected_before_the_service_stops() {
    run(async {
        let (ports, _folder) = ports(Backend::Embedded).await;
        let (service, sizes) = projecting::<1>(ports.clone());
        ports.store.append(&[commit("a", 1)]).await.unwrap();
        eventually("the first is projected", || async { sizes.0.lock().unwrap().pop() }).await;

        ports.store.append(&[commit("b", 1)]).await.unwrap();
        service.stop().await;
        assert_eq!(*sizes.0.lock().unwrap(), [1]);
    });
}
