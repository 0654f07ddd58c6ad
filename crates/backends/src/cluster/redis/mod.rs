//! Redis streams. A service's keys share the hash tag `{service}`:
//!
//! | key | holds |
//! |---|---|
//! | `deuce:{service}:events` | the stream |
//! | `deuce:{service}:events:<aggregate>[:changes]` | the id of a topic's last entry, which wakes dozing groups |
//! | `deuce:{service}:alarm` | the last call to wake a dozing relay |
//! | `deuce:{service}:relay` | the relay's position, and the last entry of each topic |
//! | `deuce:{service}:lease` | the replica that relays |
//! | `deuce:{service}:live` | for a moment, that the relay was up to date |

mod alarm;
mod backlog;
mod entries;
mod group;
mod lease;
mod link;
mod relayed;
mod stream;

use std::{collections::HashMap, sync::Arc};

pub use alarm::{Alarm, Sleeper};
use anyhow::{Context, anyhow};
use deuce_kernel::Envelope;
use deuce_runtime::Result;
pub use group::GroupReader;
pub use lease::{Lease, Progress};
use link::Link;
pub use link::is_out_of_memory;
use parking_lot::Mutex;
use redis::{IntoConnectionInfo, io::tcp::TcpSettings};
pub use stream::Stream;

pub const NAME: &str = "redis";
const MIRRORED_ENTRIES_KEPT: usize = 100_000;

/// The streams of every service on one Redis server.
#[derive(Clone)]
pub struct Streams {
    link: Link,
    namespace: Arc<str>,
    by_service: Arc<Mutex<HashMap<&'static str, Stream>>>,
}

impl Streams {
    pub fn new(url: &str, namespace: &str) -> anyhow::Result<Self> {
        let link = Link::new(client(url)?);
        Ok(Self { link, namespace: namespace.into(), by_service: Arc::default() })
    }

    pub(crate) fn of(&self, service: &'static str) -> Stream {
        let new = || Stream::new(self.link.clone(), format!("{}:{{{service}}}", self.namespace));
        self.by_service.lock().entry(service).or_insert_with(new).clone()
    }

    /// Publishes for the embedded backend, which itself reads nothing back.
    pub(crate) async fn mirror(
        &self,
        service: &'static str,
        events: &[Arc<Envelope>],
    ) -> Result<()> {
        let (stream, mut pipeline) = (self.of(service), redis::pipe());
        for event in events {
            pipeline.cmd("XADD").arg(stream.events()).arg((
                "MAXLEN",
                "~",
                MIRRORED_ENTRIES_KEPT,
                "*",
            ));
            pipeline.arg(&entries::fields(event)).ignore();
        }
        if events.is_empty() { Ok(()) } else { self.link.pipeline(&pipeline).await }
    }
}

/// Redis URLs have no standard way to name a private CA, so `cacert` is named as in `redis-cli`.
fn client(url: &str) -> anyhow::Result<redis::Client> {
    let url = redis::parse_redis_url(url).context("the Redis URL is not valid")?;
    let authority = url.query_pairs().find(|(name, _)| name == "cacert");
    let authority = authority.map(|(_, path)| std::fs::read(&*path)).transpose();
    let server = url.into_connection_info().map_err(|_| anyhow!("the Redis URL is not valid"))?;
    // Else a command would wait for the answer to the one before.
    let server = server.set_tcp_settings(TcpSettings::default().set_nodelay(true));
    match authority.context("cannot read the Redis URL's cacert")? {
        None => Ok(redis::Client::open(server)?),
        root_cert => redis::Client::build_with_tls(
            server,
            redis::TlsCertificates { client_tls: None, root_cert },
        )
        .map_err(|_| anyhow!("the Redis URL's cacert needs rediss:// and a PEM file")),
    }
}
