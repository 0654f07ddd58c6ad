//! What watches a server from outside: Prometheus and a trace receiver.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::Router;
use clap::Args;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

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
