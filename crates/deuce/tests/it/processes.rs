//! The binary as its users run it.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use deuce_testkit::{
    Client, Club, PASSWORD, Processes, cluster_flags, day, eventually, flag, text, window,
};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{binary, run};

const SAGA: [&str; 6] = [
    "RequestInitiated",
    "RequestInitiateSucceeded",
    "RequestOpened",
    "RequestAcceptPending",
    "SessionCreateSucceeded",
    "RequestAccepted",
];

/// One member posts, twenty race to accept, and one of them gets the court.
async fn play_the_main_saga(deployment: &Processes) -> Club {
    let club = Club::found(&deployment.operator().await).await;
    let court = club.court(0).await;
    let (owner, rivals) =
        (club.player_with(json!({"name": "Zelda Unmistakable"})).await, club.players(20).await);

    let request =
        owner.post("/partner-requests", window(&day(2), "18:00", "21:00")).wait().await.expect(201);
    assert_eq!(request["state"], "OPEN");
    let accept = format!("/partner-requests/{}/accept", text(&request["partnerRequestId"]));
    let answers =
        join_all(rivals.iter().map(|rival| rival.act(&accept).wait().into_future())).await;
    let (won, lost): (Vec<_>, Vec<_>) =
        answers.into_iter().partition(|answer| answer.status == 200);
    assert!(won.len() == 1 && lost.iter().all(|answer| answer.status == 409), "{won:?} {lost:?}");
    assert_eq!(won[0].body["state"], "ACCEPTED");

    let schedule = owner.items(club.path(&format!("/schedule?date={}", day(2)))).await;
    assert_eq!(
        (schedule.len(), &schedule[0]["courtId"], &schedule[0]["startTime"]),
        (1, &json!(court), &json!("18:00"))
    );

    let printed = deployment.command(&["events", "--no-follow", "--json"]).output().unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    let types =
        printed.lines().map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["type"]));
    assert_eq!(types.filter(|name| SAGA.contains(&name.as_str())).collect::<Vec<_>>(), SAGA);
    assert!(["Zelda", &owner.email, "argon2"].iter().all(|personal| !printed.contains(personal)));
    club
}

fn types_on_the_request_stream(flags: &[String]) -> Vec<String> {
    let mut redis = redis::Client::open(flag(flags, "--redis-url")).unwrap();
    let stream = format!("{}:{{partner-request}}:events", flag(flags, "--namespace"));
    let read: redis::streams::StreamRangeReply =
        redis::Commands::xrange_all(&mut redis, stream).unwrap();
    let checked_type = |entry: &redis::streams::StreamId| {
        let event: Value = serde_json::from_str(&entry.get::<String>("event").unwrap()).unwrap();
        assert_eq!(
            (&event["specversion"], &event["subject"]),
            (&json!("1.0"), &json!(entry.get::<String>("subject")))
        );
        for extension in ["aggregateversion", "correlationid", "causationid", "traceparent"] {
            assert!(!event[extension].is_null(), "{extension}");
        }
        entry.get("type").unwrap()
    };
    read.ids.iter().map(checked_type).collect()
}

#[test]
fn embedded_it_plays_the_saga_mirrors_it_to_redis_and_survives_a_kill() {
    run(async {
        let mut flags = cluster_flags();
        flags.retain(|flag| flag.starts_with("--redis") || flag.starts_with("--namespace"));
        let mut deployment = Processes::single(binary(), flags.clone()).await;
        let club = play_the_main_saga(&deployment).await;
        eventually("Redis has the saga", || async {
            (types_on_the_request_stream(&flags).len() == 4).then_some(())
        })
        .await;

        let second = deployment.command(&["serve", "--listen=127.0.0.1:0"]).output().unwrap();
        assert!(String::from_utf8_lossy(&second.stderr).contains("another Deuce process is using"));

        deployment.all[0].kill();
        std::fs::remove_dir_all(deployment.folder().join("read-models")).unwrap();
        deployment.all[0].restart().await;
        assert_eq!(
            club.operator.items(club.path(&format!("/schedule?date={}", day(2)))).await.len(),
            1
        );
    });
}

#[test]
fn separate_processes_play_the_saga_behind_the_gateway_and_its_breakers() {
    run(async {
        let mut deployment =
            Processes::separate(binary(), cluster_flags(), &deuce::services::names(), 1).await;
        let club = play_the_main_saga(&deployment).await;
        let on_the_stream = types_on_the_request_stream(&deployment.storage_flags);
        assert_eq!(
            on_the_stream,
            ["RequestInitiated", "RequestOpened", "RequestAcceptPending", "RequestAccepted"]
        );

        let ada = club.player().await;
        let direct =
            ada.at(&deployment.process("member").url).get("/me").header("deuce-member", &ada.id);
        direct.await.refused(401, "not_through_gateway");

        let list = || ada.get("/partner-requests?mine=true");
        let breaker = || async {
            ada.outside(Method::GET, "/q/health").await.body["breakers"]["partner-request"].clone()
        };
        deployment.process("partner-request").kill();
        for _ in 0..5 {
            assert!(list().await.refused(503, "unavailable").contains("partner-request"));
        }
        let fallback = list().await;
        assert_ne!(fallback.header("retry-after"), "");
        assert!(text(&fallback.expect(503)["detail"]).contains("partner-request"));
        assert_eq!(breaker().await, "OPEN");
        ada.get("/me").await.expect(200);

        deployment.process("partner-request").restart().await;
        eventually("a call gets through", || async { (list().await.status == 200).then_some(()) })
            .await;
        assert_eq!(breaker().await, "HALF_OPEN");
        list().await.expect(200);
        assert_eq!(breaker().await, "CLOSED");
    });
}

/// A command whose output is being read, killed when dropped.
struct Running(Child);

impl Running {
    /// Starts it in an empty folder, and reads what it prints up to the line that has `last`.
    fn until_it_prints(folder: &std::path::Path, arguments: &[&str], last: &str) -> (Self, String) {
        let mut command = Command::new(binary());
        command
            .env_clear()
            .env("TMPDIR", folder)
            .current_dir(folder)
            .args(arguments)
            .arg("--listen=127.0.0.1:0");
        let mut running = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let (mut output, mut printed) =
            (BufReader::new(running.0.stdout.as_mut().unwrap()), String::new());
        while !printed.contains(last) {
            assert_ne!(
                output.read_line(&mut printed).unwrap(),
                0,
                "it ended after printing {printed}"
            );
        }
        (running, printed)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn word_after<'a>(printed: &'a str, marker: &str) -> &'a str {
    printed.split_once(marker).unwrap().1.split_whitespace().next().unwrap()
}

#[test]
fn the_demo_prints_a_login_that_can_post() {
    let folder = tempfile::tempdir().unwrap();
    let (_demo, printed) = Running::until_it_prints(folder.path(), &["demo"], "Ctrl-C");
    run(async {
        let client = Client::new(word_after(&printed, "sample club at"));
        let ada = client.signed_in("ada@example.org", word_after(&printed, "password")).await;
        let request = ada.post("/partner-requests", window(&day(1), "18:00", "21:00")).wait().await;
        assert_eq!(request.expect(201)["state"], "OPEN");
    });
}

#[test]
fn without_an_operator_the_first_start_prints_a_link_that_works_once() {
    let folder = tempfile::tempdir().unwrap();
    let (_server, printed) = Running::until_it_prints(folder.path(), &["serve"], "is serving at");
    run(async {
        let client = Client::new(word_after(&printed, "is serving at"));
        let set_up = |token, email| {
            client.post(
                "/auth/setup",
                json!({"token": token, "name": "Op", "email": email, "password": PASSWORD}),
            )
        };
        set_up("guessed", "a@example.org").await.refused(403, "invalid_token");
        assert_eq!(
            set_up(word_after(&printed, "token="), "a@example.org").await.expect(201)["role"],
            "operator"
        );
        set_up(word_after(&printed, "token="), "b@example.org")
            .await
            .refused(409, "already_exists");
        client.login("a@example.org", PASSWORD).await.expect(200);
    });
}
