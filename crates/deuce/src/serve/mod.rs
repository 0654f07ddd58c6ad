//! `deuce serve`: runs any subset of the services behind one port.

mod first_operator;
mod imports;
mod mail;
mod observers;
mod options;
mod wiring;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use deuce_backends::Backend;
use deuce_gateway::{Edge, EdgeLimits, TrustedProxies};
use deuce_runtime::{Clock, Service, ports::Api};
use futures::future::{join_all, try_join_all};
use observers::Observers;
pub use options::Options;
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::CancellationToken;
use wiring::Wiring;

const DRAIN_PATIENCE: Duration = Duration::from_secs(15);

pub async fn run(options: Options) -> Result<()> {
    let stop = stop_signal()?;
    let server = Server::start(&options, Clock::default()).await?;
    let serving = async {
        server.started().await?;
        println!("Deuce is serving at {}", server.url());
        std::future::pending().await
    };
    let ended = tokio::select! {
        failed = serving => failed,
        () = stop => Ok(()),
    };
    server.stop().await;
    ended
}

pub struct Server {
    address: SocketAddr,
    services: Vec<Service>,
    api: Arc<dyn Api>,
    observers: Observers,
    draining: CancellationToken,
    http: JoinHandle<std::io::Result<()>>,
    /// Keeps the data folder locked.
    _backend: Option<Arc<dyn Backend>>,
}

impl Server {
    /// Listens at once, so that probes are answered while the databases are waited for.
    pub async fn start(options: &Options, clock: Clock) -> Result<Self> {
        let limits = EdgeLimits::default().within_open_files()?;
        let listener = TcpListener::bind(options.listen).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", options.listen))?;
        let address = listener.local_addr()?;
        let Wiring { services, api, router, metrics, backend } =
            Wiring::new(options, address, clock).await?;

        let observers = Observers::start(&options.observers, metrics).await?;
        let draining = CancellationToken::new();
        let edge = Edge::new(router, limits, TrustedProxies(options.trusted_proxies.clone()));
        let http = tokio::spawn(edge.serve(listener, draining.clone().cancelled_owned()));
        Ok(Self { address, services, api, observers, draining, http, _backend: backend })
    }

    pub async fn started(&self) -> Result<()> {
        try_join_all(self.services.iter().map(Service::started)).await?;
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn api(&self) -> &dyn Api {
        &*self.api
    }

    /// Finishes the requests in hand first, since they may be waiting for the consumers.
    pub async fn stop(self) {
        self.draining.cancel();
        tokio::time::timeout(DRAIN_PATIENCE, self.http).await.ok();
        join_all(self.services.iter().map(Service::stop)).await;
        self.observers.stop().await;
    }
}

/// Ctrl-C or SIGTERM, from the moment of this call.
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
