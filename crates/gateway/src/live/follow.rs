//! Follows one replica of each service. Every replica sees all of its service's events.

use std::{io, sync::Arc, time::Duration};

use axum::body::Body;
use deuce_runtime::{
    Error, Result,
    observe::{HEARTBEAT, Notice},
};
use futures::{AsyncBufReadExt, TryStreamExt};
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::Hub;
use crate::{Upstream, Upstreams};

const CONNECT_PATIENCE: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

/// Dropping it ends the following.
pub struct Following {
    _tasks: JoinSet<()>,
    /// Each task holds a sender until its first attempt to connect is over.
    connecting: watch::Receiver<()>,
}

impl Following {
    pub fn start(hub: &Arc<Hub>, upstreams: &Upstreams) -> Self {
        let (first_attempt, connecting) = watch::channel(());
        let follow = |upstream: &Arc<Upstream>| {
            keep_following(hub.clone(), upstream.clone(), first_attempt.clone())
        };
        Self { _tasks: upstreams.all().iter().map(follow).collect(), connecting }
    }

    /// Also ends if a service is down, since the others' events are still worth having.
    pub fn connected(&self) -> impl Future<Output = ()> + use<> {
        let mut connecting = self.connecting.clone();
        async move { drop(timeout(CONNECT_PATIENCE, connecting.changed()).await) }
    }
}

async fn keep_following(hub: Arc<Hub>, upstream: Arc<Upstream>, first_attempt: watch::Sender<()>) {
    let first = timeout(CONNECT_PATIENCE, upstream.observe("live")).await;
    drop(first_attempt);
    let mut connection = first.ok().and_then(Result::ok);
    loop {
        if let Some(lines) = connection
            && let Err(error) = pass_on(&hub, lines).await
        {
            tracing::debug!(service = upstream.name, %error, "lost the live events");
        }
        sleep(RECONNECT_PAUSE).await;
        connection = upstream.observe("live").await.ok().inspect(|_| hub.announce_a_gap());
    }
}

async fn pass_on(hub: &Hub, body: Body) -> Result<()> {
    let mut lines = body.into_data_stream().map_err(io::Error::other).into_async_read().lines();
    while let Some(line) = timeout(HEARTBEAT * 2, lines.try_next())
        .await
        .map_err(Error::internal)?
        .map_err(Error::internal)?
    {
        serde_json::from_str::<Vec<Notice>>(&line)?.iter().for_each(|notice| hub.publish(notice));
        // The streams get to send this batch before the next one is put on top.
        tokio::task::yield_now().await;
    }
    Ok(())
}
