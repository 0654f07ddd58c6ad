//! What probes and figures say while something is wrong.

use std::sync::Arc;

use deuce_testkit::{Client, Club, Processes, cluster_flags, eventually, free_port};
use reqwest::{Method, Url};
use serde_json::json;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

use super::metrics::{scrape, value};
use crate::app::{binary, run};

/// Puts a wire that can be cut between a deployment and one of the test's databases.
async fn wire(flags: &mut [String], database: &str) -> Arc<watch::Sender<bool>> {
    let flag = flags.iter_mut().find(|flag| flag.starts_with(&format!("--{database}"))).unwrap();
    let mut url: Url = flag.split_once('=').unwrap().1.parse().unwrap();
    let port = url.port().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    *flag = format!("--{database}-url={url}");

    let is_cut = Arc::new(watch::Sender::new(false));
    let watching = is_cut.subscribe();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut is_cut = watching.clone();
            tokio::spawn(async move {
                let mut far = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                near.set_nodelay(true).and(far.set_nodelay(true)).unwrap();
                tokio::select! {
                    biased;
                    _ = is_cut.wait_for(|is_cut| *is_cut) => {}
                    _ = copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    is_cut
}

async fn until_above_zero(prometheus: &Client, name: &str, labels: &[&str]) {
    let look = || async { value(&scrape(prometheus).await, name, labels).filter(|it| *it > 0.0) };
    eventually(&format!("{name} rises"), look).await;
}

#[test]
fn while_a_database_is_down_liveness_holds_readiness_fails_and_the_lag_shows() {
    run(async {
        let (mut flags, address) = (cluster_flags(), format!("127.0.0.1:{}", free_port()));
        let wires = [
            ("postgresql", wire(&mut flags, "postgres").await),
            ("mongodb", wire(&mut flags, "mongodb").await),
            ("redis", wire(&mut flags, "redis").await),
        ];
        flags.push(format!("--metrics-listen={address}"));
        let deployment = Processes::single(binary(), flags).await;
        let (operator, prometheus) =
            (deployment.operator().await, Client::new(&format!("http://{address}")));
        let club = Club::found(&operator).await;
        operator.get(club.path("")).await.expect(200);

        for (database, is_cut) in &wires {
            is_cut.send_replace(true);
            let down = json!({"name": database, "status": "DOWN"});
            let not_ready = eventually("readiness fails", || async {
                let answer = operator.outside(Method::GET, "/q/health/ready").await;
                answer.body["checks"].as_array().unwrap().contains(&down).then_some(answer)
            });
            not_ready.await.expect(503);
            operator.outside(Method::GET, "/q/health/live").await.expect(200);
            let member = r#"service="member""#;
            let check = [member, &format!(r#"check="{database}""#)];
            assert_eq!(value(&scrape(&prometheus).await, "deuce_check_up", &check), Some(0.0));

            if *database == "postgresql" {
                operator.patch(club.path(""), json!({"name": "Renamed"})).await.expect(200);
                let consumer = [r#"group="court.projections""#, r#"source="member""#];
                until_above_zero(&prometheus, "deuce_consumer_lag_seconds", &consumer).await;
            } else if *database == "mongodb" {
                until_above_zero(&prometheus, "deuce_relay_lag_seconds", &[member]).await;
            }
            is_cut.send_replace(false);
            deployment.all[0].ready().await;
        }
    });
}
