use std::{fs::DirBuilder, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail};
use clap::Args;
use deuce_backends::{Backend, Cluster, ClusterUrls, Embedded, Streams};

use crate::services;

pub const DEFAULT_DATA_DIR: &str = "deuce-data";

/// Where the data is. Not `Debug`: the URLs hold passwords.
#[derive(Args, Clone)]
pub struct Storage {
    /// The folder for the embedded backend's files, and for keys that Deuce makes itself
    #[arg(long, env = "DEUCE_DATA_DIR", default_value = DEFAULT_DATA_DIR)]
    pub data_dir: PathBuf,
    /// With --redis-url and --postgres-url, selects the cluster backend
    #[arg(long, env = "DEUCE_MONGODB_URL", hide_env_values = true)]
    pub mongodb_url: Option<String>,
    /// By itself, makes the embedded backend publish its events to Redis too
    #[arg(long, env = "DEUCE_REDIS_URL", hide_env_values = true)]
    pub redis_url: Option<String>,
    /// Where the cluster backend keeps its read models
    #[arg(long, env = "DEUCE_POSTGRES_URL", hide_env_values = true)]
    pub postgres_url: Option<String>,
    /// Starts every database, stream and schema name, so that deployments can share servers
    #[arg(long, env = "DEUCE_NAMESPACE", default_value = "deuce", value_parser = namespace)]
    pub namespace: String,
}

impl Storage {
    /// `None` selects the embedded backend.
    pub fn cluster_urls(&self) -> Result<Option<ClusterUrls>> {
        match (self.mongodb_url.clone(), self.redis_url.clone(), self.postgres_url.clone()) {
            (Some(mongodb), Some(redis), Some(postgres)) => {
                Ok(Some(ClusterUrls { mongodb, redis, postgres }))
            }
            (None, _, None) => Ok(None),
            _ => bail!(
                "the cluster backend needs all of --mongodb-url, --redis-url and --postgres-url"
            ),
        }
    }

    /// For running services.
    pub async fn open(&self) -> Result<Arc<dyn Backend>> {
        if let Some(urls) = self.cluster_urls()? {
            return Ok(Arc::new(Cluster::new(&urls, &self.namespace).await?));
        }
        self.create_data_dir()?;
        let mirror =
            self.redis_url.as_ref().map(|url| Streams::new(url, &self.namespace)).transpose()?;
        Ok(Arc::new(Embedded::open(&self.data_dir, &services::names()).await?.mirrored_to(mirror)))
    }

    /// For a tool that works beside the running services.
    pub async fn open_beside(&self) -> Result<Arc<dyn Backend>> {
        match self.cluster_urls()? {
            Some(_) => {
                let backend = self.open().await?;
                backend.check_format(&services::names()).await?;
                Ok(backend)
            }
            None => Ok(Arc::new(Embedded::open_beside(&self.data_dir, &services::names()).await?)),
        }
    }

    /// It holds personal data, so only its owner may look in.
    fn create_data_dir(&self) -> Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder
            .recursive(true)
            .create(&self.data_dir)
            .with_context(|| format!("cannot create {}", self.data_dir.display()))
    }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|sign| matches!(sign, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    let fits = is_plain && text.len() <= 40 && text.starts_with(char::is_alphabetic);
    fits.then(|| text.to_owned()).ok_or("expected a letter, then up to 39 of a-z, 0-9 and _")
}
