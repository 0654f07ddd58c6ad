//! What one client can make the server hold. Most tests scale the limits down.

use std::{process::Command, time::Duration};

use axum::{
    Router,
    body::Bytes,
    routing::{get, post},
};
use deuce_gateway::{Edge, EdgeLimits, TrustedProxies};
use deuce_testkit::{PATIENCE, Processes, eventually};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::app::{binary, run};

const GET: &str = "GET / HTTP/1.1\r\n\r\n";
const SHORT: Duration = Duration::from_millis(300);

/// A connection on which the test writes every byte itself.
pub struct Wire(TcpStream);

impl Wire {
    pub async fn sending(url: &str, text: &str) -> Self {
        let mut wire = Self(TcpStream::connect(&url["http://".len()..]).await.unwrap());
        wire.send(text).await;
        wire
    }

    /// The server may have hung up, which the next read shows.
    async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.ok();
    }

    /// Empty once the connection has ended.
    async fn read(&mut self) -> String {
        let mut bytes = [0; 4096];
        let count = timeout(PATIENCE, self.0.read(&mut bytes)).await.expect("an answer or the end");
        String::from_utf8_lossy(&bytes[..count.unwrap_or(0)]).into_owned()
    }

    pub async fn expect(&mut self, status: u16) -> String {
        let answer = self.read().await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
        answer
    }
}

async fn serve(limits: EdgeLimits) -> (String, DropGuard) {
    let router = Router::new()
        .route("/", post(async |_: Bytes| ()).get([("cache-control", "max-age=1")]))
        .route("/large", get(async || vec![0_u8; 32 << 20]));
    let (listener, stop) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), CancellationToken::new());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let edge = Edge::new(router, limits, TrustedProxies::default());
    tokio::spawn(edge.serve(listener, stop.clone().cancelled_owned()));
    (url, stop.drop_guard())
}

fn upload(announced: usize, sent: usize) -> String {
    format!("POST / HTTP/1.1\r\ncontent-length: {announced}\r\n\r\n{}", "x".repeat(sent))
}

async fn until_answered(url: &str, request: &str, expected: &str) {
    let ask = || async {
        Wire::sending(url, request).await.read().await.contains(expected).then_some(())
    };
    eventually(&format!("the answer has {expected}"), ask).await;
}

#[test]
fn a_connection_too_many_is_told_so_until_another_ends() {
    run(async {
        let (url, _server) = serve(EdgeLimits { connections: 2, ..EdgeLimits::default() }).await;
        let mut open = vec![Wire::sending(&url, GET).await, Wire::sending(&url, GET).await];
        assert!(open[1].expect(200).await.contains("cache-control: max-age=1"));
        assert!(Wire::sending(&url, GET).await.expect(503).await.contains("too_many_connections"));
        open.pop();
        until_answered(&url, GET, "200 OK").await;
    });
}

#[test]
fn a_head_that_never_ends_is_hung_up_on() {
    run(async {
        let (url, _server) = serve(EdgeLimits { patience: SHORT, ..EdgeLimits::default() }).await;
        for start in ["", "GET / HTTP/1.1\r\nslow: "] {
            assert_eq!(Wire::sending(&url, start).await.read().await, "");
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_takes_no_answer_loses_its_connection() {
    run(async {
        let limits = EdgeLimits { connections: 1, patience: SHORT, ..EdgeLimits::default() };
        let (url, _server) = serve(limits).await;
        let _deaf = Wire::sending(&url, "GET /large HTTP/1.1\r\n\r\n").await;
        until_answered(&url, GET, "200 OK").await;
    });
}

#[test]
fn a_body_that_trickles_is_refused_and_one_that_keeps_pace_is_not() {
    run(async {
        let (url, _server) =
            serve(EdgeLimits { body_patience: SHORT, ..EdgeLimits::default() }).await;
        let mut trickling = Wire::sending(&url, &upload(100, 0)).await;
        let mut steady = Wire::sending(&url, &upload(2_000_000, 1_000_000)).await;
        for _ in 0..10 {
            sleep(SHORT / 3).await;
            trickling.send("x").await;
            steady.send(&"x".repeat(100_000)).await;
        }
        assert!(trickling.expect(408).await.contains("too_slow"));
        steady.expect(200).await;
    });
}

#[test]
fn uploads_share_their_room_and_small_bodies_need_none() {
    run(async {
        let limits =
            EdgeLimits { upload_room: 1 << 20, body_patience: PATIENCE, ..EdgeLimits::default() };
        let (url, _server) = serve(limits).await;
        let whole = upload(700_000, 700_000);
        let _only_announced = Wire::sending(&url, &upload(1_000_000, 0)).await;
        for _ in 0..3 {
            Wire::sending(&url, &whole).await.expect(200).await;
        }

        let all_but_a_byte = upload(700_000, 699_999);
        let mut first = Wire::sending(&url, &all_but_a_byte).await;
        let mut second = Wire::sending(&url, &all_but_a_byte).await;
        let refusal = tokio::select! { it = first.read() => it, it = second.read() => it };
        assert!(refusal.contains("503") && refusal.contains("too_many_uploads"), "{refusal}");
        Wire::sending(&url, &upload(16_384, 16_384)).await.expect(200).await;

        drop((first, second));
        until_answered(&url, &whole, "200 OK").await;
    });
}

#[test]
fn stopping_finishes_the_request_in_hand() {
    run(async {
        let (url, server) = serve(EdgeLimits::default()).await;
        let head = "POST / HTTP/1.1\r\ncontent-length: 1\r\nexpect: 100-continue\r\n\r\n";
        let (mut busy, mut idle) =
            (Wire::sending(&url, head).await, Wire::sending(&url, GET).await);
        busy.expect(100).await;
        idle.expect(200).await;
        drop(server);
        assert_eq!(idle.read().await, "");
        busy.send("x").await;
        busy.expect(200).await;
    });
}

#[test]
fn five_thousand_connections_fit_under_the_usual_soft_limit_on_open_files() {
    run(async {
        EdgeLimits::default().within_open_files().unwrap();
        let mut deployment = Processes::single(binary(), vec![]).await;
        let under_the_usual_limit = |deuce: &mut Command| {
            let mut shell = Command::new("/bin/sh");
            shell.env_clear().args(["-c", r#"ulimit -Sn 1024 && exec "$@""#, "sh"]);
            shell
                .arg(deuce.get_program())
                .args(deuce.get_args())
                .stdout(std::process::Stdio::null());
            *deuce = shell;
        };
        deployment.all[0].restart_with(under_the_usual_limit).await;
        let operator = deployment.operator().await;
        let request = "GET /q/health/live HTTP/1.1\r\n\r\n";
        let mut open = vec![];
        for _ in 0..5000 {
            open.push(Wire::sending(&operator.url, request).await);
        }
        for wire in &mut open {
            wire.expect(200).await;
        }
        operator.get("/me").await.expect(200);
    });
}
