//! `deuce keys`: the keys that sign access tokens.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use deuce_gateway::keys::{KeyRing, Standing, create_keys};
use jiff::{SignedDuration, Timestamp};

#[derive(Args)]
pub struct Folder {
    /// The folder of the keys [default: `keys` in the data folder]
    #[arg(long, env = "DEUCE_KEYS_DIR")]
    keys_dir: Option<PathBuf>,
}

impl Folder {
    pub fn path(&self, data_dir: &Path) -> PathBuf {
        self.keys_dir.clone().unwrap_or_else(|| data_dir.join("keys"))
    }

    pub fn is_given(&self) -> bool {
        self.keys_dir.is_some()
    }
}

#[derive(Args)]
pub struct Place {
    #[command(flatten)]
    keys: Folder,
    /// The data folder
    #[arg(long, env = "DEUCE_DATA_DIR", default_value = crate::storage::DEFAULT_DATA_DIR)]
    data_dir: PathBuf,
}

impl Place {
    fn path(&self) -> PathBuf {
        self.keys.path(&self.data_dir)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Make the signing key and the gateway secret, unless they exist
    Create(Place),
    /// List the signing keys
    List(Place),
    /// Add a signing key, which takes over once every gateway has had time to learn of it
    Rotate {
        #[command(flatten)]
        place: Place,
        /// In how many seconds it starts to sign
        #[arg(long, env = "DEUCE_AFTER", value_name = "SECONDS", default_value = "600")]
        after: u32,
    },
    /// Remove the signing keys whose tokens have all expired
    Retire {
        #[command(flatten)]
        place: Place,
        /// Remove this key now, as after a leak. Its tokens stop working; refresh tokens do not
        #[arg(long, env = "DEUCE_REVOKE", value_name = "KEY_ID", allow_hyphen_values = true)]
        revoke: Option<String>,
    },
}

pub fn run(command: Command) -> Result<()> {
    let now = Timestamp::now();
    let ring = match command {
        Command::Create(place) => {
            create_keys(&place.path())?;
            println!("The keys are in {}.", place.path().display());
            return Ok(());
        }
        Command::List(place) => KeyRing::read(&place.path())?,
        Command::Rotate { place, after } => KeyRing::edit(&place.path(), |ring| {
            ring.add(now + SignedDuration::from_secs(after.into()))
        })?,
        Command::Retire { place, revoke } => KeyRing::edit(&place.path(), |ring| match revoke {
            Some(id) => ring.revoke(&id),
            None => ring.retire(now),
        })?,
    };
    for (id, standing) in ring.standings(now) {
        match standing {
            Standing::Announced { signs_from } => println!("{id}  signs from {signs_from:.0}"),
            Standing::Signing => println!("{id}  signs"),
            Standing::Verifying { until } => println!("{id}  verifies; retire it after {until:.0}"),
            Standing::Spent => println!("{id}  can be retired"),
        }
    }
    Ok(())
}
