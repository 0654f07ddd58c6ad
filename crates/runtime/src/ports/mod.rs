//! What a backend provides to one service. Every call takes a batch, and ends in bounded time.

mod api;
mod bus;
mod read_model;
mod store;

use std::sync::Arc;

pub use api::Api;
use async_trait::async_trait;
pub use bus::{
    Bus, Delivery, Group, Head, LARGEST_DELIVERY, Position, RelayState, Subscription, Tail,
};
pub use read_model::{Migration, ReadModel};
pub use store::{Commit, EventStore, Receipt, Record, StreamPosition};

use crate::Result;

#[derive(Clone)]
pub struct Ports {
    pub store: Arc<dyn EventStore>,
    pub bus: Arc<dyn Bus>,
    pub read_model: Arc<dyn ReadModel>,
}

#[async_trait]
pub trait Dependency: Send + Sync + 'static {
    /// What health reports call it, such as `mongodb`.
    fn name(&self) -> &'static str;

    async fn ping(&self) -> Result<()>;

    /// Overwrites what was deleted. A database server's files are its own business.
    async fn scrub(&self) -> Result<()> {
        Ok(())
    }
}
