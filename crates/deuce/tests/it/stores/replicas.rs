//! Two replicas of one service, each with a memory of its own.

use deuce_kernel::{Aggregate, Decision};
use deuce_runtime::{Blueprint, Clock, Context, Service};
use deuce_testkit::{cluster_flags, flag};
use serde::{Deserialize, Serialize};

use super::*;
use crate::{app::run, faults::redis};

on_both_backends!(a_recent_load_sees_what_another_replica_wrote);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally;

impl Aggregate for Tally {
    type Id = u8;
    type Command = ();
    type Event = RulesEvent;

    fn decide(&self, (): &(), _: Timestamp) -> Decision<RulesEvent> {
        Ok(vec![new_rules()])
    }

    fn evolve(&mut self, _: &RulesEvent) {}
}

async fn start(ports: Ports) -> Context {
    let (service, _) = Service::start(Blueprint::new("court"), ports, Clock::default());
    service.started().await.map(|()| Context::new(&service)).unwrap()
}

async fn a_recent_load_sees_what_another_replica_wrote(backend: Backend) {
    let flags = backend.flags();
    let (one, _folder) = ports_with(flags.clone()).await;
    let other = if backend == Backend::Cluster { ports_with(flags).await.0 } else { one.clone() };
    let (writer, reader) = (start(one).await, start(other).await);
    for version in 0..3 {
        assert_eq!(reader.load_recent::<Tally>(&1).await.unwrap().version, version);
        writer.execute::<Tally>(&1, ()).await.unwrap();
        // A write is answered once its replica has seen it on the stream. Of two, the first may
        // have come in one batch with the writer's.
        for _ in 0..2 {
            reader.execute::<Tally>(&2, ()).await.unwrap();
        }
    }
    tokio::join!(writer.stop(), reader.stop());
}

#[test]
fn a_recent_load_asks_the_store_when_the_stream_cannot_be_read() {
    run(async {
        let flags = cluster_flags();
        let (ports, _folder) = ports_with(flags.clone()).await;
        let reader = start(ports.clone()).await;
        let version = async || reader.load_recent::<Tally>(&1).await.unwrap().version;
        assert_eq!(version().await, 0);

        let stream = format!("{}:{{court}}:events", flag(&flags, "--namespace"));
        redis::<()>(flag(&flags, "--redis-url"), &["SET", &stream, "not a stream"]);
        ports.store.append(&[commit("1", 1)]).await.unwrap();
        eventually("it is seen", || async { (version().await == 1).then_some(()) }).await;
        reader.stop().await;
    });
}
