//! What watches a server from outside: Prometheus, a trace receiver, and clients that follow events.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::{
    Router, body::Body, extract::State, http::header::CONTENT_TYPE,
    middleware::map_response_with_state, response::Response,
};
use clap::Args;
use deuce_runtime::observe::EVENT_STREAM;
use futures::StreamExt;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::otlp::{self, Exporter};

#[derive(Args, Clone)]
#[group(id = "observers")]
pub struct Options {
    /// A second address, which serves /q/metrics without a token. Keep it private
    #[arg(long, env = "DEUCE_METRICS_LISTEN")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    traces: otlp::Options,
}

pub struct Observers {
    exporter: Option<Exporter>,
    _metrics: Option<AbortOnDropHandle<std::io::Result<()>>>,
}

impl Observers {
    pub async fn start(options: &Options, metrics: Router) -> Result<Self> {
        let mut serving = None;
        if let Some(address) = options.metrics_listen {
            let listener = TcpListener::bind(address).await;
            let listener =
                listener.with_context(|| format!("cannot serve metrics on {address}"))?;
            let task = tokio::spawn(axum::serve(listener, metrics).into_future());
            serving = Some(AbortOnDropHandle::new(task));
        }
        Ok(Self { exporter: Exporter::start(&options.traces)?, _metrics: serving })
    }

    pub async fn stop(self) {
        if let Some(exporter) = self.exporter {
            exporter.flush().await;
        }
    }
}

/// An event stream never ends by itself, and a graceful shutdown would wait for it.
pub fn ending_streams(router: Router, draining: CancellationToken) -> Router {
    router.layer(map_response_with_state(draining, end_when_draining))
}

async fn end_when_draining(
    State(draining): State<CancellationToken>,
    answer: Response,
) -> Response {
    if answer.headers().get(CONTENT_TYPE).is_none_or(|media_type| media_type != EVENT_STREAM) {
        return answer;
    }
    answer.map(|body| {
        Body::from_stream(body.into_data_stream().take_until(draining.cancelled_owned()))
    })
}
