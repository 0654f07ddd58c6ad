//! Imports against real processes, which get killed.

use std::process::Command;

use deuce_testkit::{Club, OPERATOR_EMAIL, PASSWORD, Processes, cluster_flags, eventually};

use super::*;
use crate::app::{Backend, binary, run};

const ROWS: u64 = 50;

fn long_list() -> String {
    let rows = (0..ROWS).map(|row| format!("\nMember {row},family@example.org,1.50"));
    format!("name,email,balance{}", String::from_iter(rows))
}

/// Kills a process while the list is going in, and expects each member and balance once.
async fn survives_a_kill(mut deployment: Processes, victim: &str) {
    let small_steps = |command: &mut Command| {
        command.args(["--import-batch=1", "--import-concurrency=1"]);
    };
    let importer = if deployment.all.len() == 1 { "deuce" } else { "ingestion" };
    deployment.process(importer).restart_with(small_steps).await;
    let club = Club::found(&deployment.operator().await).await;
    let task = upload(&club.operator, club.path("/imports"), long_list()).await.expect(202);
    let added = async || club.operator.items(club.path("/members?limit=500")).await.len() as u64;
    let so_far =
        eventually("some are in", || async { Some(added().await).filter(|it| *it > 2) }).await;
    deployment.process(victim).restart().await;
    assert!(so_far < ROWS, "the kill came too late");

    let task = club.operator.until(task_path(&task, ""), "state", "COMPLETED").await;
    assert_eq!(outcome(&task), ("COMPLETED", [ROWS, 0, 0, 0]));
    assert_eq!(task["attempt"].as_u64() > Some(1), victim == importer);
    assert_eq!(task["openingBalances"]["EUR"], 150 * ROWS);
    let wallets = club.operator.items(club.path("/wallets?limit=500")).await;
    assert_eq!(
        Vec::from_iter(wallets.iter().map(|it| it["balance"].clone())),
        [150; ROWS as usize]
    );
}

#[test]
fn a_task_resumes_by_itself_after_kill_9() {
    run(async { survives_a_kill(Processes::single(binary(), vec![]).await, "deuce").await });
}

#[test]
fn a_task_waits_for_a_service_that_was_killed() {
    run(async {
        let deployment =
            Processes::separate(binary(), cluster_flags(), &deuce::services::names(), 1).await;
        survives_a_kill(deployment, "wallet").await;
    });
}

#[test]
fn the_upload_is_deleted_and_no_event_holds_a_name() {
    run(async {
        let deployment = Processes::single(binary(), vec![]).await;
        let club = Club::found(&deployment.operator().await).await;
        import(&club, "", sample("one-bad-row.csv")).await;
        let path = deployment.folder().join("events.db");
        let database = rusqlite::Connection::open(path).unwrap();
        let count = |sql| database.query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap();
        let uploads = "SELECT count(*) FROM ingestion_records WHERE key LIKE 'upload/%'";
        eventually("the upload is gone", || {
            std::future::ready((count(uploads) == 0).then_some(()))
        })
        .await;
        assert!(count("SELECT count(*) FROM ingestion_records WHERE key LIKE 'history/%'") > 0);
        let events = "SELECT group_concat(events) FROM ingestion_commits";
        let events: String = database.query_row(events, [], |row| row.get(0)).unwrap();
        assert!(events.contains("ImportCompleted"));
        assert!(["Example", "example.org", "1980-02"].iter().all(|it| !events.contains(it)));
    });
}

#[test]
fn the_command_prints_a_summary_and_fails_when_rows_did() {
    let mut club = None;
    run(async { club = Some(Backend::Embedded.club().await) });
    let club = club.unwrap();
    let import = |file: &str, flags: &[&str]| {
        let mut command = Command::new(binary());
        command.env_clear().envs([
            ("DEUCE_URL", &*club.operator.url),
            ("DEUCE_LOGIN", OPERATOR_EMAIL),
            ("DEUCE_PASSWORD", PASSWORD),
        ]);
        let output = command
            .args(["import", &sample_path(file), "--club", &club.id])
            .args(flags)
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.success(), Vec::from_iter(printed.split_whitespace()).join(" "))
    };
    for (file, flags, succeeds, expected) in [
        (
            "german-excel.csv",
            &[][..],
            true,
            "created 5 updated 0 unchanged 0 failed 0 opening balances 1242.06 EUR ignored columns Ort",
        ),
        ("one-bad-row.csv", &[], false, r#"row 3, column "birth_date", value "1980-02-30""#),
        ("ambiguous-dates.csv", &[], false, "--date-order"),
        ("ambiguous-dates.csv", &["--date-order=dayFirst", "--dry-run"], true, "Dry run"),
    ] {
        let (succeeded, printed) = import(file, flags);
        assert!(succeeded == succeeds && printed.contains(expected), "{file}: {printed}");
    }
}
