//! How a backlog reaches the tables.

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

#[test]
fn many_rows_are_written_in_several_transactions_but_those_of_one_event_together() {
    run(async {
        let ((ports, _folder), sizes) =
            (ports(Backend::Embedded).await, Arc::new(Sizes::default()));
        let commits = ["a", "b", "c", "d", "e"].map(|subject| commit(subject, 1));
        ports.store.append(&commits).await.unwrap();
        let blueprint = Blueprint::new("court").project(|event, _: RulesEvent| {
            (0..6000).map(|line| Row::new("lines", format!("{}/{line}", event.subject))).collect()
        });
        let ports = Ports { read_model: sizes.clone(), ..ports };
        let (service, _) = Service::start(blueprint, ports, Clock::default());

        eventually("all are projected", || async { service.read().await.ok() }).await;
        assert_eq!(*sizes.0.lock().unwrap(), [12_000, 12_000, 6000]);
        service.stop().await;
    });
}
