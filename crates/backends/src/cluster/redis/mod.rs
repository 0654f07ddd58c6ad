//! Redis streams. A service's keys share the hash tag `{service}`:
//!
//! | key | holds |
//! |---|---|
//! | `deuce:{service}:events` | the stream |
//! | `deuce:{service}:relay` | the relay's position, and the last entry of each kind of aggregate |
//! | `deuce:{service}:lease` | the replica that relays |
//! | `deuce:{service}:live` | for a moment, that the relay was up to date |

mod backlog;
mod entries;
mod group;
mod lease;
mod link;
mod stream;

use std::sync::Arc;

use anyhow::anyhow;
use deuce_kernel::Envelope;
use deuce_runtime::Result;
pub use group::GroupReader;
pub use lease::{Lease, Progress};
use link::Link;
pub use stream::Stream;

pub const NAME: &str = "redis";
const MIRRORED_ENTRIES_KEPT: usize = 100_000;

/// The streams of every service on one Redis server.
#[derive(Clone)]
pub struct Streams {
    link: Link,
    namespace: Arc<str>,
}

impl Streams {
    pub fn new(url: &str, namespace: &str) -> anyhow::Result<Self> {
        let client = redis::Client::open(url).map_err(|_| anyhow!("the Redis URL is not valid"))?;
        Ok(Self { link: Link::new(client), namespace: namespace.into() })
    }

    pub(crate) fn of(&self, service: &str) -> Stream {
        Stream::new(self.link.clone(), format!("{}:{{{service}}}", self.namespace))
    }

    /// Publishes for the embedded backend, which itself reads nothing back.
    pub(crate) async fn mirror(&self, service: &str, events: &[Arc<Envelope>]) -> Result<()> {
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
