use std::{fs, os::unix::fs::PermissionsExt};

use aws_lc_rs::digest::{SHA256, digest};
use deuce::services;
use deuce_runtime::{maintenance::UNFINISHED_RESTORE, ports::Record};
use deuce_testkit::{PASSWORD, Processes};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    Site, all_commits, deuce,
    season::{Season, settle},
    storage,
};
use crate::app::{Backend, binary, run};

on_both_backends!(
    a_backup_under_load_restores_to_a_state_that_passes_the_audit,
    a_bad_file_or_a_used_store_is_refused_and_an_interrupted_restore_resumes,
);

async fn back_up(deployment: &Processes) -> String {
    let file = deployment.folder().join(Uuid::new_v4().to_string()).display().to_string();
    deuce(&["backup", &file], &deployment.storage_flags).await.succeeds("Saved");
    file
}

async fn restored(file: &str, backend: Backend) -> Processes {
    let mut deployment = Processes::empty(binary(), backend.flags());
    deuce(&["restore", file], &deployment.storage_flags).await.succeeds("Restored");
    deuce(&["audit"], &deployment.storage_flags).await.succeeds("Checked");
    deployment = deployment.serve_everything().await;
    settle(&deployment).await;
    deployment
}

async fn as_json(deployment: &Processes) -> Vec<String> {
    let commits = all_commits(&deployment.storage_flags).await;
    commits.iter().map(|commit| serde_json::to_string(commit).unwrap()).collect()
}

#[test]
fn a_club_moves_from_embedded_to_cluster_and_back() {
    run(async {
        let Season { mut deployment, club, ann, .. } = Season::play(Backend::Embedded).await;
        let mut session = ann.login(&ann.email, PASSWORD).await.expect(200);
        let paths = [format!("/wallets/{}/entries", ann.id), club.path("/members")];
        let mut seen = vec![];
        for path in &paths {
            seen.push(ann.items(path).await);
        }
        let commits = as_json(&deployment).await;

        for backend in [Backend::Cluster, Backend::Embedded] {
            let file = back_up(&deployment).await;
            assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
            deployment = restored(&file, backend).await;
            let moved = as_json(&deployment).await;
            assert!(commits.iter().all(|commit| moved.contains(commit)));

            // The old access token, the refresh token and the password all still work.
            let client = ann.at(deployment.url());
            for (path, before) in paths.iter().zip(&seen) {
                assert_eq!(client.items(path).await, *before);
            }
            let refresh = json!({"refreshToken": session["refreshToken"]});
            session = client.post("/auth/refresh", refresh).await.expect(200);
            client.login(&ann.email, PASSWORD).await.expect(200);
        }
    });
}

async fn a_backup_under_load_restores_to_a_state_that_passes_the_audit(backend: Backend) {
    let season = Season::play(backend).await;
    // As between the two writes that enrol a member.
    let early = format!("profile/{}/{}", Uuid::new_v4(), Uuid::new_v4());
    let store = storage(season.flags()).open_beside().await.unwrap().store("member");
    store.put_records(&[Record::json(early.clone(), &json!({}), None).unwrap()]).await.unwrap();

    let backups = async {
        let mut files = vec![];
        for _ in 0..3 {
            files.push(back_up(&season.deployment).await);
        }
        files
    };
    let mut files = season.under_load(backups).await;
    let last = files.pop().unwrap();
    assert!(!fs::read_to_string(&last).unwrap().contains(&early));
    for file in files {
        let site = Site::new(Backend::Embedded);
        deuce(&["restore", &file], &site.flags).await.succeeds("Restored");
        deuce(&["audit"], &site.flags).await.succeeds("Checked");
    }
    restored(&last, backend).await;
}

/// A changed backup, with the checksum that it should have.
fn resealed(text: &str) -> String {
    let body = &text[..=text.trim_end().rfind('\n').unwrap()];
    let sum = digest(&SHA256, body.as_bytes());
    let sha256: String = sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{body}{}\n", json!({"end": {"sha256": sha256}}))
}

async fn a_bad_file_or_a_used_store_is_refused_and_an_interrupted_restore_resumes(
    backend: Backend,
) {
    let mut season = Season::play(backend).await;
    let file = back_up(&season.deployment).await;
    deuce(&["backup", &file], season.flags()).await.fails("exists already");
    let good = fs::read_to_string(&file).unwrap();
    let last_line = good.lines().last().unwrap();
    let with = |old, new| good.replacen(old, new, 1);

    let (site, bad) = (Site::new(backend), format!("{file}.bad"));
    for (text, refusal) in [
        (good[..good.len() / 2].to_owned(), "it is cut off"),
        (good[..good.len() - last_line.len() - 1].to_owned(), "it is cut off"),
        (with("1000000", "9000000"), "its checksum does not match"),
        (with("\"commit\"", "\"comet\""), "is damaged"),
        (good.repeat(2), "something follows its end"),
        ("name;email\n".to_owned(), "does not start as a Deuce backup"),
        (with("\"deuceBackup\":1", "\"deuceBackup\":2"), "format 2, from the newer Deuce"),
        (resealed(&with("\"schemaversion\":1", "\"schemaversion\":9")), "has schema version 9"),
        (resealed(&with("{\"service\":\"court\"}", "{\"service\":\"sauna\"}")), "\"sauna\""),
    ] {
        fs::write(&bad, text).unwrap();
        let printed = deuce(&["restore", &bad], &site.flags).await.fails(refusal);
        assert!(printed.contains(&bad), "{printed}");
    }
    assert_eq!(fs::read_dir(site.folder.path()).unwrap().count(), 0);
    season.deployment.all[0].kill();
    deuce(&["restore", &file], season.flags()).await.fails("is not empty");

    // What a restore leaves when it is killed after its first commit.
    let checksum = &serde_json::from_str::<Value>(last_line).unwrap()["end"]["sha256"];
    let mark = Record::json(UNFINISHED_RESTORE.to_owned(), checksum, None).unwrap();
    let (commits, stores) = (all_commits(season.flags()).await, site.open().await);
    for service in services::names() {
        stores.store(service).put_records(std::slice::from_ref(&mark)).await.unwrap();
    }
    stores.store(commits[0].0).append(&[commits[0].1.clone()]).await.unwrap();
    drop(stores);
    deuce(&["serve", "--listen=127.0.0.1:0"], &site.flags).await.fails("has not finished");
    deuce(&["restore", &file], &site.flags).await.succeeds("Restored");
    deuce(&["audit", "--stuck-after=0"], &site.flags).await.succeeds("Checked");
}

#[test]
fn a_restore_discards_streams_and_tables_that_are_ahead_of_it() {
    run(async {
        let mut season = Season::play(Backend::Cluster).await;
        let file = back_up(&season.deployment).await;
        let late = season.club.player().await;
        settle(&season.deployment).await;
        season.deployment.all[0].kill();
        for service in services::names() {
            super::formats::database(season.flags(), service).await.drop().await.unwrap();
        }
        deuce(&["restore", &file], season.flags()).await.succeeds("Restored");
        season.deployment.all[0].restart().await;
        settle(&season.deployment).await;
        late.get(format!("/wallets/{}", late.id)).await.expect(401);
    });
}
