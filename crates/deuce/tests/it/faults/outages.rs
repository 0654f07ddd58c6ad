use std::{cell::Cell, time::Duration};

use deuce_testkit::{Club, Processes, Servers, cluster_flags, day, eventually, window};
use futures::future::join_all;
use reqwest::Method;

use super::{assert_all_is_well, flag, more_commands, redis, under_load, workload};
use crate::app::{binary, run};

#[test]
fn the_embedded_backend_loses_nothing_to_kill_9_under_load() {
    run(async {
        let mut deployment = Processes::single(binary(), vec![]).await;
        let workload = workload(&deployment, 2, 3).await;
        let kills = async {
            for _ in 0..5 {
                more_commands(&workload, 80).await;
                deployment.all[0].respawn();
            }
        };
        under_load(&workload, 12, kills).await;
        assert!(workload.repeats() > 0);
        assert_all_is_well(&workload, &deployment).await;
    });
}

#[test]
fn while_a_server_is_down_callers_get_503_and_wiped_copies_come_back() {
    run(async {
        let servers = Servers::up("").await;
        let deployment = Processes::single(binary(), servers.flags(&servers.mongodb_url())).await;
        let workload = workload(&deployment, 2, 3).await;
        let club = Club::found(&deployment.operator().await).await;
        let ada = club.player().await;
        under_load(&workload, 8, more_commands(&workload, 100)).await;
        // Streams are trimmed in time, so recovery cannot count on them.
        let pattern = format!("{}:*:events", flag(&deployment.storage_flags, "--namespace"));
        assert_all_is_well(&workload, &deployment).await;
        for stream in redis::<Vec<String>>(&servers.redis_url(), &["KEYS", &pattern]) {
            redis::<()>(&servers.redis_url(), &["XTRIM", &stream, "MAXLEN", "0"]);
        }

        for (server, named) in
            [("postgres", "postgresql"), ("redis", "redis"), ("mongodb", "mongodb")]
        {
            servers.crash(server).await;
            let answer = match server {
                "mongodb" => ada.post("/partner-requests", window(&day(1), "18:00", "19:00")).await,
                _ => ada.get(club.path("/members")).await,
            };
            assert!(answer.refused(503, "unavailable").contains(named));
            ada.outside(Method::GET, "/q/health/live").await.expect(200);
            ada.outside(Method::GET, "/q/health/ready").await.expect(503);

            if server == "postgres" {
                servers.wipe(server);
            }
            servers.start(server).await;
            let listed = || async {
                Some(ada.get(club.path("/members")).await).filter(|answer| answer.status != 503)
            };
            assert_eq!(
                eventually("the list is back", listed).await.expect(200)["items"][0]["memberId"],
                ada.id
            );
            under_load(&workload, 8, more_commands(&workload, 30)).await;
            assert_all_is_well(&workload, &deployment).await;
        }
    });
}

#[test]
fn a_rolling_restart_under_load_fails_no_request() {
    run(async {
        let mut deployment =
            Processes::separate(binary(), cluster_flags(), &deuce::services::names(), 2).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        let (ada, rolling) = (club.player().await, Cell::new(true));
        let client = async |_| {
            let mut posted = 0;
            while rolling.get() {
                let request =
                    ada.post("/partner-requests", window(&day(2), "18:00", "21:00")).wait().await;
                assert_eq!(request.expect(201)["state"], "OPEN");
                ada.get("/partner-requests?mine=true&limit=1").await.expect(200);
                ada.get(club.path("/members")).await.expect(200);
                posted += 1;
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            posted
        };
        let roll = async {
            let in_use = ["member", "court", "partner-request"];
            for process in
                deployment.all.iter_mut().filter(|process| in_use.contains(&&*process.name))
            {
                process.terminate().await;
                process.restart().await;
            }
            rolling.set(false);
        };
        let (posted, ()) = tokio::join!(join_all((0..4).map(client)), roll);
        assert!(posted.iter().all(|posted| *posted > 0));
    });
}
