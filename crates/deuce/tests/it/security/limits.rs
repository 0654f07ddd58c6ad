//! The limits on one request, at their real values.

use std::sync::Arc;

use axum::{Router, body::Body, extract::Request, routing::get};
use deuce_gateway::{Location, Upstream, Upstreams};
use deuce_runtime::{Blueprint, ports::Api};
use futures::{StreamExt, stream::FuturesUnordered};
use reqwest::Method;
use serde_json::json;
use tokio::sync::Semaphore;

use super::connections::Wire;
use crate::app::{Backend, run};

#[test]
fn a_body_that_is_announced_as_too_large_is_refused_before_it_is_sent() {
    run(async {
        let operator = Backend::Embedded.operator().await;
        let token = operator.token.as_ref().unwrap();
        for (path, length) in [("clubs", 1 << 30), ("auth/login", 16_385), ("auth/reset", 16_385)] {
            let head = format!(
                "POST /api/v1/{path} HTTP/1.1\r\nauthorization: Bearer {token}\r\n\
                 content-length: {length}\r\nexpect: 100-continue\r\n\r\n"
            );
            Wire::sending(&operator.url, &head).await.expect(413).await;
        }
    });
}

#[test]
fn a_client_that_sends_too_much_gets_to_see_the_refusal() {
    run(async {
        let club = Backend::Embedded.club().await;
        let padded = |bytes| club.operator.patch(club.path(""), json!({"x": "x".repeat(bytes)}));
        padded((1 << 20) - 8).await.expect(200);
        for bytes in [(1 << 20) - 7, 8 << 20] {
            padded(bytes).await.refused(413, "too_large");
        }

        let chunk = format!("5000\r\n{}\r\n", "x".repeat(0x5000));
        let unannounced = "POST /api/v1/auth/login HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n";
        Wire::sending(&club.operator.url, &format!("{unannounced}{chunk}")).await.expect(413).await;
    });
}

#[test]
fn json_is_nested_64_deep_at_most_even_in_a_field_that_is_ignored() {
    run(async {
        let club = Backend::Embedded.club().await;
        let send = |value: String| {
            let call = club.operator.call(Method::PATCH, club.path(""));
            call.key(&uuid::Uuid::new_v4().to_string())
                .with(|it| it.body(format!(r#"{{"x": {value}}}"#)))
        };
        let nested = |depth: usize| "[".repeat(depth - 1) + &"]".repeat(depth - 1);
        send(nested(64)).await.expect(200);
        send(format!(r#""\"{}""#, nested(100))).await.expect(200);
        for depth in [65, 400_000] {
            send(nested(depth)).await.refused(400, "too_deep");
        }
    });
}

#[test]
fn a_page_has_500_items_and_a_head_32_kib_at_most() {
    run(async {
        let club = Backend::Embedded.club().await;
        let list = |query: &str| club.operator.get(club.path(&format!("/members?{query}")));
        list("limit=501").await.refused(422, "invalid_value");
        list(&format!("limit=500&ids={}", vec![&*club.id; 500].join("%2C"))).await.expect(200);
        list("").header("padding", &"x".repeat(32 << 10)).await.expect(431);
    });
}

#[test]
fn answers_are_neither_sniffed_nor_cached() {
    run(async {
        let operator = Backend::Embedded.operator().await;
        for call in [operator.get("/me"), operator.anonymous().get("/me"), operator.get("/none")] {
            let answer = call.await;
            assert_eq!(answer.header("x-content-type-options"), "nosniff");
            assert_eq!(answer.header("cache-control"), "no-store");
        }
    });
}

#[test]
fn a_service_has_4096_calls_in_hand_at_most() {
    run(async {
        let gate = Arc::new(Semaphore::new(0));
        let held = gate.clone();
        let router = Router::new().route("/", get(async move || drop(held.acquire().await)));
        let slow = Upstream::describing(&Blueprint::new("slow")).at(Location::Local(router));
        let api = Upstreams::new(vec![slow]).unwrap();
        let call = || api.call_internal("slow", Request::new(Body::empty()));

        let mut calls: FuturesUnordered<_> = (0..4097).map(|_| call()).collect();
        assert_eq!(calls.next().await.unwrap().status(), 503);
        gate.close();
        assert!(calls.all(|answer| async move { answer.status() == 200 }).await);
        assert_eq!(call().await.status(), 200);
    });
}
