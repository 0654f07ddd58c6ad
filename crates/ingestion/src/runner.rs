//! Runs each task on one replica at a time.
//!
//! A runner shows that it is alive through a record that soon expires. Where that is missing, any
//! replica may begin the next attempt. The task's stream lets only one of them win, and refuses
//! the reports of an earlier attempt.

use std::{collections::HashSet, sync::Arc, time::Duration};

use deuce_contracts::Reason;
use deuce_runtime::{Context, Error, Result, Service, outlast_outages, ports::Record};
use jiff::SignedDuration;
use tokio::sync::{Mutex, Semaphore};

use crate::{
    domain::task::{Command, Import, ImportId, ImportState, Task},
    queries,
    sagas::Run,
};

/// A task holds its whole file in memory.
const TASKS_PER_REPLICA: usize = 2;
const PULSE: Duration = Duration::from_secs(1);
const PULSE_LIFETIME: SignedDuration = SignedDuration::from_secs(6);

struct Places {
    looking: Mutex<()>,
    free: Arc<Semaphore>,
}

impl Default for Places {
    fn default() -> Self {
        Self { looking: Mutex::default(), free: Arc::new(Semaphore::new(TASKS_PER_REPLICA)) }
    }
}

pub fn look_for_work(service: &Service) {
    service.spawn(start_what_is_due(service.clone()));
}

pub async fn start_what_is_due(service: Service) -> Result<()> {
    service.started().await?;
    let places = service.local::<Places>();
    let _alone = places.looking.lock().await;
    let mut unfinished = queries::unfinished(&service).await?;
    unfinished.sort_by_key(|import| import.state != ImportState::InProgress);
    // Two lists for one club, or two documents, would each add the members that neither found.
    let mut busy = HashSet::new();
    unfinished.retain(|import| import.dry_run || busy.insert(import.club_id));

    for Import { import_id, attempt, .. } in unfinished {
        if service.records().get_bytes(pulse_key(import_id)).await?.is_some() {
            continue;
        }
        let place = places.free.clone().try_acquire_owned().ok();
        let Some(place) = place.filter(|_| !service.is_stopping()) else { break };
        pulse(&service, import_id).await?;
        let context = Context::new(&service);
        match context.execute::<Task>(&import_id, Command::Begin { attempt: attempt + 1 }).await {
            Ok(begun) => {
                let import = begun.state.import()?.clone();
                service.spawn(async move {
                    let ended = attend(&context, import).await;
                    drop(place);
                    ended.map(|()| look_for_work(&context))
                });
            }
            Err(Error::Refused(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn attend(context: &Context, import: Import) -> Result<()> {
    let id = import.import_id;
    let alive = async {
        while !context.is_stopping() {
            tokio::time::sleep(PULSE).await;
            pulse(context, id).await.ok();
        }
    };
    if !import.has_ended() {
        tokio::select! {
            ended = carry_out(context, import) => ended?,
            () = alive => {}
        }
    }
    context.records().delete(pulse_key(id)).await
}

async fn carry_out(context: &Context, import: Import) -> Result<()> {
    let (id, attempt) = (import.import_id, import.attempt);
    let run = Run::new(context, import);
    let failure = match run.all().await {
        Ok(()) => None,
        Err(Error::Refused(refusal)) => Some(refusal.into()),
        Err(Error::Unavailable { dependency, .. }) => {
            let detail = format!("{dependency} stayed unavailable; import the file again later");
            Some(Reason::new("unavailable", detail))
        }
        Err(error) => {
            tracing::error!(%error, import = %id, "an import broke off");
            Some(Reason::new("internal", "the server's log has the cause"))
        }
    };
    let end = || Command::End { attempt, counts: run.counts(), failure: failure.clone() };
    match outlast_outages("end an import", || context.execute::<Task>(&id, end())).await {
        // Another replica has taken over.
        Ok(_) | Err(Error::Refused(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

async fn pulse(service: &Service, id: ImportId) -> Result<()> {
    let expiry = service.now() + PULSE_LIFETIME;
    service.records().put_record(Record::json(pulse_key(id), &(), Some(expiry))?).await
}

fn pulse_key(id: ImportId) -> String {
    format!("pulse/{id}")
}
