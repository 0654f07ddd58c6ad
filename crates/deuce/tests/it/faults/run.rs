//! Two replicas of everything and three MongoDB members, under load and under every kind of fault.
//!
//! `FAULT_COMMANDS` and `FAULTS` make the run longer, and `FAULT_BINARY` names a release build.

use std::{env, path::PathBuf, time::Duration};

use deuce_testkit::{Processes, Servers, eventually, signal};
use mongodb::bson::doc;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::time::{Instant, sleep};

use super::{assert_all_is_well, more_commands, redis, under_load, workload};
use crate::app::{binary, run};

/// Longer than a relay's lease.
const PAUSE: Duration = Duration::from_millis(3500);

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(usize),
    Pause(usize),
    LosePrimary,
    FlushRedis,
    RestartPostgres,
}

#[test]
fn nothing_acknowledged_is_lost_or_applied_twice() {
    let setting = |name, short: u64| env::var(name).map_or(short, |text| text.parse().unwrap());
    let (commands, faults) = (setting("FAULT_COMMANDS", 600), setting("FAULTS", 6));
    let binary = env::var("FAULT_BINARY").map_or(binary().to_owned(), PathBuf::from);
    run(async {
        let servers = Servers::up("").await;
        let url = three_member_set(&servers).await;
        let mut deployment =
            Processes::separate(&binary, servers.flags(&url), &deuce::services::names(), 2).await;
        let clubs = (commands as usize / 2500).max(2);
        let workload = workload(&deployment, clubs, (commands as i32 / 100).clamp(2, 50)).await;

        let (start, plan) = (Instant::now(), plan(faults as usize, deployment.all.len()));
        let inflict_all = async {
            for fault in &plan {
                more_commands(&workload, commands.div_ceil(faults) / 4).await;
                let enough = more_commands(&workload, commands.div_ceil(faults) * 3 / 4 + 2);
                tokio::join!(enough, inflict(*fault, &mut deployment, &servers, &url));
                println!("{:.0?}: {} after {fault:?}", start.elapsed(), workload.acknowledged());
            }
        };
        under_load(&workload, clubs as u64 * 4, inflict_all).await;
        let (acknowledged, repeats) = (workload.acknowledged(), workload.repeats());
        println!(
            "{acknowledged} commands acknowledged and {repeats} calls repeated in {:.0?}, under {faults} faults",
            start.elapsed()
        );
        assert!(acknowledged >= commands && repeats > 0);
        assert_all_is_well(&workload, &deployment).await;
    });
}

/// Each kind comes early, and in a long run every process is both killed and paused.
fn plan(count: usize, processes: usize) -> Vec<Fault> {
    let mut dice = StdRng::seed_from_u64(1);
    let round = |turn: usize| {
        let server = [Fault::LosePrimary, Fault::FlushRedis, Fault::RestartPostgres];
        let process = (turn * 3 + 4) % processes;
        let mut faults = vec![
            Fault::Kill(process),
            Fault::Pause((process + 2) % processes),
            Fault::Kill(dice.random_range(0..processes)),
        ];
        faults.extend(if turn == 0 { &server[..] } else { &server[turn % 3..][..1] });
        faults
    };
    (0..).flat_map(round).take(count).collect()
}

async fn inflict(fault: Fault, deployment: &mut Processes, servers: &Servers, url: &str) {
    match fault {
        Fault::Kill(process) => {
            deployment.all[process].kill();
            sleep(Duration::from_millis(500)).await;
            deployment.all[process].respawn();
        }
        Fault::Pause(process) => {
            signal(deployment.all[process].id(), "STOP");
            sleep(PAUSE).await;
            signal(deployment.all[process].id(), "CONT");
        }
        Fault::LosePrimary => {
            let lost = primary(url).await;
            let (name, _) =
                servers.mongodb_members().into_iter().find(|(_, host)| *host == lost).unwrap();
            servers.crash(name).await;
            eventually("another member is primary", || async {
                (primary(url).await != lost).then_some(())
            })
            .await;
            servers.start(name).await;
        }
        Fault::FlushRedis => redis(&servers.redis_url(), &["FLUSHALL"]),
        Fault::RestartPostgres => {
            servers.crash("postgres").await;
            servers.start("postgres").await;
        }
    }
}

async fn primary(url: &str) -> String {
    let admin = mongodb::Client::with_uri_str(url).await.unwrap().database("admin");
    let ask = || async {
        Some(admin.run_command(doc! { "hello": 1 }).await.ok()?.get_str("primary").ok()?.to_owned())
    };
    eventually("there is a primary", ask).await
}

/// Grows the set one member at a time, as MongoDB requires, and returns its URL.
async fn three_member_set(servers: &Servers) -> String {
    let admin =
        mongodb::Client::with_uri_str(servers.mongodb_url()).await.unwrap().database("admin");
    let all = servers.mongodb_members();
    for (name, _) in &all[1..] {
        servers.start(name).await;
    }
    for size in [2, 3] {
        let members: Vec<_> = all[..size]
            .iter()
            .zip(0..)
            .map(|((_, host), id)| doc! { "_id": id, "host": host })
            .collect();
        let grow = || async {
            let mut config = admin
                .run_command(doc! { "replSetGetConfig": 1 })
                .await
                .ok()?
                .get_document("config")
                .ok()?
                .clone();
            config.insert("version", config.get_i32("version").ok()? + 1);
            config.insert("members", &members);
            config
                .get_document_mut("settings")
                .ok()?
                .extend(doc! { "electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500 });
            admin.run_command(doc! { "replSetReconfig": config }).await.ok()
        };
        eventually("the set has grown", grow).await;
    }
    let all_vote = || async {
        let status = admin.run_command(doc! { "replSetGetStatus": 1 }).await.ok()?;
        (status.get_i32("votingMembersCount").ok()? == 3).then_some(())
    };
    eventually("every member votes", all_vote).await;
    format!("mongodb://{}/?replicaSet=deuce", all.map(|(_, host)| host).join(","))
}
