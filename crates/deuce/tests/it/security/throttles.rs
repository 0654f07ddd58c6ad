//! The addresses here are only ever text in `X-Forwarded-For`: every call goes to loopback.

use deuce_runtime::Clock;
use deuce_testkit::{Answer, Call, PASSWORD};
use futures::future::join_all;
use serde_json::json;

use crate::app::{App, Backend, run};

const BEHIND_A_PROXY: &str = "--trusted-proxies=127.0.0.0/8";

async fn limited(flags: &[&str]) -> App {
    let flags = ["--rate-limit=on"].iter().chain(flags).map(ToString::to_string).collect();
    App::start_in(tempfile::tempdir().unwrap(), flags, Clock::default()).await
}

fn from(address: &str, call: Call) -> Call {
    call.header("x-forwarded-for", address)
}

/// Sends all at once, and counts those that get past the throttle, each with `status`.
async fn let_through(status: u16, calls: impl Iterator<Item = Call>) -> usize {
    let answers = join_all(calls.map(Call::into_future)).await;
    let (passed, throttled): (Vec<Answer>, _) =
        answers.into_iter().partition(|answer| answer.status == status);
    for answer in throttled {
        assert!(
            (1..=60).contains(&answer.header("retry-after").parse::<u32>().unwrap_or(0)),
            "{answer:?}"
        );
        answer.refused(429, "too_many_attempts");
    }
    passed.len()
}

#[test]
fn guessing_is_throttled_alike_with_and_without_an_account_and_the_member_still_gets_in() {
    run(async {
        let app = limited(&[BEHIND_A_PROXY]).await;
        let ada = app.club().await.player().await;
        for login in [&*ada.email, "nobody@example.org"] {
            let guesses =
                (0..15).map(|at| from(&format!("2001:db8:0:1::{at}"), ada.login(login, "x")));
            assert_eq!(let_through(401, guesses).await, 10, "{login}");
        }
        let spelled_otherwise = ada.login(&format!(" {}", ada.email.to_uppercase()), PASSWORD);
        from("2001:db8:0:1::ffff", spelled_otherwise).await.refused(429, "too_many_attempts");
        from("2001:db8:0:2::1", ada.login(&ada.email, PASSWORD)).await.expect(200);
    });
}

#[test]
fn a_client_cannot_choose_its_address() {
    run(async {
        for (flags, seen_by_the_proxy) in [(&[][..], ""), (&[BEHIND_A_PROXY], ", 192.0.2.1")] {
            let app = limited(flags).await;
            let claim = |at| format!("198.51.100.{at}{seen_by_the_proxy}");
            let guesses = (0..15).map(|at| from(&claim(at), app.operator.login("ada", "x")));
            assert_eq!(let_through(401, guesses).await, 10, "{flags:?}");
        }
    });
}

#[test]
fn right_passwords_do_not_count() {
    run(async {
        let app = limited(&[]).await;
        let ada = app.club().await.player().await;
        for _ in 0..35 {
            ada.login(&ada.email, PASSWORD).await.expect(200);
        }
    });
}

/// The allowance grows a little while it is being used up.
async fn calls_until_throttled(status: u16, call: impl Fn() -> Call) -> usize {
    let mut passed = 0;
    while passed < 900 {
        match let_through(status, (0..25).map(|_| call())).await {
            25 => passed += 25,
            last => return passed + last,
        }
    }
    panic!("no call was throttled");
}

#[test]
fn every_other_public_write_is_throttled_by_address() {
    run(async {
        let app = limited(&[BEHIND_A_PROXY]).await;
        let client = app.operator.anonymous();
        let body = json!({
            "refreshToken": "x", "token": "x", "code": "x",
            "clubId": uuid::Uuid::nil(), "name": "Ada", "email": "a@example.org", "password": PASSWORD,
        });
        let routes = [
            ("/auth/refresh", 401, 300),
            ("/auth/setup", 403, 300),
            ("/auth/redeem", 403, 300),
            ("/auth/register", 404, 200),
            ("/auth/reset", 202, 200),
        ];
        for (host, (path, status, allowance)) in routes.into_iter().enumerate() {
            let call = || from(&format!("192.0.2.{host}"), client.post(path, body.clone()));
            let passed = calls_until_throttled(status, call).await;
            assert!((allowance..allowance + 50).contains(&passed), "{path}: {passed}");
        }
    });
}

#[test]
fn a_token_is_no_way_to_guess_the_password_or_to_export_without_end() {
    run(async {
        let app = limited(&[]).await;
        let ada = app.club().await.player().await;
        let change = json!({"password": "a thief's choice", "currentPassword": "x"});
        let guesses = (0..15).map(|_| ada.patch(format!("/members/{}", ada.id), change.clone()));
        assert_eq!(let_through(403, guesses).await, 10);
        assert_eq!(let_through(200, (0..8).map(|_| ada.get("/me/export"))).await, 5);
    });
}

#[test]
fn rate_limit_off_lifts_the_throttles() {
    run(async {
        let client = Backend::Embedded.operator().await;
        assert_eq!(let_through(401, (0..12).map(|_| client.login("nobody", "x"))).await, 12);
        let refresh = |_| client.post("/auth/refresh", json!({"refreshToken": "x"}));
        assert_eq!(let_through(401, (0..320).map(refresh)).await, 320);
    });
}
