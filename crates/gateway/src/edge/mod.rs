//! The HTTP server of every process, with a limit on all that a client can make it hold.

mod intake;
mod proxies;

use std::{net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::{ConnectInfo, Request},
    http::{
        HeaderValue, StatusCode,
        header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::Response,
    serve::Listener,
};
use deuce_runtime::{http::Problem, observe::EVENT_STREAM};
use futures::StreamExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use intake::Intake;
pub use intake::SMALL_BODY;
pub use proxies::{TrustedProxies, address_or_network};
use socket2::SockRef;
use tokio::{
    io::{AsyncWriteExt, copy, sink},
    net::{TcpListener, TcpStream},
    sync::{Semaphore, watch},
    time::timeout,
};

const LARGEST_HEAD: usize = 32 << 10;
const BACKLOG: i32 = 4096;
const LINGER: Duration = Duration::from_secs(2);
const REFUSALS_AT_ONCE: usize = 128;
/// Open files for everything but clients: databases, other services, refusals.
const OTHER_FILES: usize = 512;

#[derive(Clone, Copy)]
pub struct EdgeLimits {
    pub connections: usize,
    /// For a request's head, and for a client to take any of an answer. It ends idle connections
    /// too, so it is longer than the gateway keeps its own.
    pub patience: Duration,
    /// For a body, which earns more as it arrives.
    pub body_patience: Duration,
    /// The bytes of all large bodies together.
    pub upload_room: usize,
}

impl Default for EdgeLimits {
    fn default() -> Self {
        Self {
            connections: 10_000,
            patience: Duration::from_secs(30),
            body_patience: Duration::from_secs(10),
            upload_room: 128 << 20,
        }
    }
}

impl EdgeLimits {
    /// Raises the soft limit on open files, and takes fewer connections if it stays too low.
    pub fn within_open_files(self) -> std::io::Result<Self> {
        let files = rlimit::increase_nofile_limit(1 << 20)? as usize;
        let connections = self.connections.min(files - OTHER_FILES.min(files / 2));
        if connections < self.connections {
            tracing::warn!(files, connections, "the limit on open files allows few connections");
        }
        Ok(Self { connections, ..self })
    }
}

pub struct Edge {
    router: Router,
    limits: EdgeLimits,
    proxies: TrustedProxies,
    intake: Arc<Intake>,
    draining: watch::Sender<bool>,
}

impl Edge {
    pub fn new(router: Router, limits: EdgeLimits, proxies: TrustedProxies) -> Self {
        // Without this, axum would build each handler's route anew for every request.
        let router = router.with_state(());
        Self {
            router,
            limits,
            proxies,
            intake: Intake::new(limits),
            draining: watch::Sender::new(false),
        }
    }

    /// Once `draining` ends, it takes no new connection and finishes the requests in hand.
    pub async fn serve(
        self,
        mut listener: TcpListener,
        draining: impl Future<Output = ()>,
    ) -> std::io::Result<()> {
        SockRef::from(&listener).listen(BACKLOG)?;
        let places = Arc::new(Semaphore::new(self.limits.connections));
        let refusals = Arc::new(Semaphore::new(REFUSALS_AT_ONCE));
        let (edge, mut draining) = (Arc::new(self), pin!(draining));
        loop {
            let (stream, peer) = tokio::select! {
                accepted = Listener::accept(&mut listener) => accepted,
                () = &mut draining => break,
            };
            if let Ok(place) = places.clone().try_acquire_owned() {
                let conversation = edge.clone().converse(stream, peer, edge.draining.subscribe());
                tokio::spawn(async move { (conversation.await, place).0 });
            } else if let Ok(place) = refusals.clone().try_acquire_owned() {
                tokio::spawn(async move { (turn_away(stream).await, place).0 });
            }
        }
        drop(listener);
        edge.draining.send_replace(true);
        edge.draining.closed().await;
        Ok(())
    }

    async fn converse(
        self: Arc<Self>,
        mut stream: TcpStream,
        peer: SocketAddr,
        mut drain: watch::Receiver<bool>,
    ) {
        stream.set_nodelay(true).ok();
        // Ends the connection of a client who has vanished or stopped reading.
        #[cfg(target_os = "linux")]
        SockRef::from(&stream).set_tcp_user_timeout(Some(self.limits.patience)).ok();
        let mut connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.limits.patience)
            .max_header_size(LARGEST_HEAD)
            .max_buf_size(2 * LARGEST_HEAD)
            .serve_connection(
                TokioIo::new(&mut stream),
                service_fn(move |request| self.clone().answer(peer, request)),
            );
        tokio::select! {
            _ = &mut connection => {}
            _ = drain.changed() => {
                std::pin::Pin::new(&mut connection).graceful_shutdown();
                (&mut connection).await.ok();
            }
        }
        drop((connection, drain));
        close(stream).await;
    }

    async fn answer(
        self: Arc<Self>,
        peer: SocketAddr,
        mut request: Request<Incoming>,
    ) -> Result<Response, !> {
        let client = self.proxies.client(peer, request.headers());
        request.extensions_mut().insert(ConnectInfo(client));
        let mut response = self.intake.answer(self.router.clone(), request).await;
        // The headers of a 304 would replace those of the copy that it confirms.
        if response.status() != StatusCode::NOT_MODIFIED {
            for (name, value) in [(X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")]
            {
                response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
            }
        }
        Ok(self.ended_by_draining(response))
    }

    /// An event stream never ends by itself, and a graceful shutdown would wait for it.
    fn ended_by_draining(&self, answer: Response) -> Response {
        if answer.headers().get(CONTENT_TYPE).is_none_or(|media_type| media_type != EVENT_STREAM) {
            return answer;
        }
        let mut draining = self.draining.subscribe();
        let draining = async move { draining.wait_for(|draining| *draining).await.map(drop) };
        answer.map(|body| Body::from_stream(body.into_data_stream().take_until(draining)))
    }
}

async fn turn_away(mut stream: TcpStream) {
    let (status, detail) = (StatusCode::SERVICE_UNAVAILABLE, "too many connections are open");
    let problem = serde_json::json!(Problem::new(status, "too_many_connections", detail));
    let answer = format!(
        "HTTP/1.1 {status}\r\ncontent-type: {}\r\nretry-after: 2\r\nconnection: close\r\n\r\n{problem}",
        Problem::MEDIA_TYPE
    );
    stream.write_all(answer.as_bytes()).await.ok();
    close(stream).await;
}

/// Closing with unread input resets the connection, and a client who is still sending would never
/// see the refusal.
async fn close(mut stream: TcpStream) {
    stream.shutdown().await.ok();
    timeout(LINGER, copy(&mut stream, &mut sink())).await.ok();
}
