//! `deuce dead-letters`: the events that a consumer has set aside.

use std::{
    io::{Write, stdout},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use deuce_backends::Backend;
use deuce_runtime::{DeadLetter, DeadLetters};
use tokio::time::{Instant, sleep};

use crate::{services, storage::Storage};

const LETTERS_PER_READ: usize = 500;

#[derive(Subcommand)]
pub enum Command {
    /// List them
    List {
        #[command(flatten)]
        storage: Storage,
        /// Print each as one line of JSON, with its event
        #[arg(long, env = "DEUCE_JSON")]
        json: bool,
    },
    /// Have the running services handle them again
    Retry {
        #[command(flatten)]
        choice: Choice,
        /// How many seconds to wait for a service to act
        #[arg(long, env = "DEUCE_WAIT", default_value = "15")]
        wait: u32,
    },
    /// Give them up
    Drop(Choice),
}

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    storage: Storage,
    /// The ids that `list` shows
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every dead letter
    #[arg(long, env = "DEUCE_ALL", conflicts_with = "ids")]
    all: bool,
}

pub async fn run(command: Command) -> Result<()> {
    match command {
        Command::List { storage, json } => list(&storage, json).await,
        Command::Retry { choice, wait } => retry(&choice, Duration::from_secs(wait.into())).await,
        Command::Drop(choice) => {
            for (keeper, id) in choice.letters().await? {
                keeper.discard(&id).await?;
                println!("{id}  dropped");
            }
            Ok(())
        }
    }
}

async fn list(storage: &Storage, json: bool) -> Result<()> {
    let mut count = 0;
    for_each(&*storage.open_beside().await?, |letter| {
        let DeadLetter { id, set_aside_at, event, error, .. } = &letter;
        let line = match json {
            true => serde_json::to_string(&letter)?,
            false => format!("{id}  {set_aside_at:.0}  {} {}  {error}", event.name, event.subject),
        };
        count += 1;
        // The reader may have gone, as `head` does.
        writeln!(stdout(), "{line}").ok();
        Ok(())
    })
    .await?;
    if count == 0 && !json {
        println!("There are no dead letters.");
    }
    Ok(())
}

async fn retry(choice: &Choice, patience: Duration) -> Result<()> {
    let letters = choice.letters().await?;
    for (keeper, id) in &letters {
        keeper.mark_for_retry(id).await?;
    }
    let mut failed = 0;
    for (keeper, id) in &letters {
        let deadline = Instant::now() + patience;
        while keeper.is_marked(id).await? {
            if Instant::now() > deadline {
                let service = DeadLetter::service_of(id);
                bail!("{service} has not acted yet; it will retry {id} as soon as it runs");
            }
            sleep(Duration::from_millis(100)).await;
        }
        match keeper.find(id).await? {
            None => println!("{id}  handled"),
            Some(letter) => {
                failed += 1;
                println!("{id}  failed again: {}", letter.error);
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} failed again", letters.len());
    Ok(())
}

impl Choice {
    /// Each id with where it is kept. One unknown id refuses them all.
    async fn letters(&self) -> Result<Vec<(DeadLetters, String)>> {
        let backend = self.storage.open_beside().await?;
        let mut ids = self.ids.clone();
        if self.all {
            for_each(&*backend, |letter| {
                ids.push(letter.id);
                Ok(())
            })
            .await?;
        }
        let mut letters = vec![];
        for id in ids {
            let unknown = || format!("there is no dead letter {id}");
            let service = services::named(DeadLetter::service_of(&id)).ok();
            let keeper = DeadLetters(backend.store(service.with_context(unknown)?));
            keeper.find(&id).await?.with_context(unknown)?;
            letters.push((keeper, id));
        }
        Ok(letters)
    }
}

async fn for_each(
    backend: &dyn Backend,
    mut visit: impl FnMut(DeadLetter) -> Result<()>,
) -> Result<()> {
    for service in services::names() {
        let (keeper, mut after) = (DeadLetters(backend.store(service)), String::new());
        while let page = keeper.list(&after, LETTERS_PER_READ).await?
            && let Some(last) = page.last()
        {
            after = last.id.clone();
            page.into_iter().try_for_each(&mut visit)?;
        }
    }
    Ok(())
}
