//! `deuce events`: every service's events, merged by time, or one saga as a timeline.

use std::{
    collections::VecDeque,
    io::{Write, stdout},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::Args;
use deuce_backends::Backend;
use deuce_kernel::Envelope;
use deuce_runtime::{
    observe::{Hop, MOST_SAGA_EVENTS, search_saga, timeline},
    ports::Tail,
};
use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::mpsc;
use uuid::Uuid;

use crate::{services, storage::Storage};

/// How long an event is held back, in case an earlier one of another service is still on its way.
const HOLD_BACK: SignedDuration = SignedDuration::from_millis(400);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    storage: Storage,
    /// Only the events of these services
    #[arg(long, env = "DEUCE_SERVICE", value_delimiter = ',', value_parser = services::named)]
    service: Vec<&'static str>,
    /// Only events of these types, such as RequestOpened
    #[arg(long = "type", env = "DEUCE_TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Print this saga as a timeline, and end. Its id is a write's Deuce-Saga-Id header
    #[arg(long, env = "DEUCE_SAGA")]
    saga: Option<Uuid>,
    /// Print each event as one line of CloudEvents JSON
    #[arg(long, env = "DEUCE_JSON")]
    json: bool,
    /// End after the events so far, rather than wait for more
    #[arg(long, env = "DEUCE_NO_FOLLOW")]
    no_follow: bool,
}

pub async fn run(options: Options) -> Result<()> {
    let backend = options.storage.open_beside().await?;
    if let Some(saga) = options.saga {
        return print_saga(&options, &*backend, saga).await;
    }
    let services =
        if options.service.is_empty() { services::names() } else { options.service.clone() };
    let mut sources: Vec<_> =
        services.into_iter().map(|service| Source::new(backend.follow(service))).collect();
    loop {
        for source in &mut sources {
            source.refill(!options.no_follow).await?;
        }
        let earliest = sources
            .iter_mut()
            .filter(|source| !source.events.is_empty())
            .min_by_key(|source| source.events[0].time);
        let is_due = |event: &mut Arc<Envelope>| {
            options.no_follow || Timestamp::now().duration_since(event.time).abs() > HOLD_BACK
        };
        match earliest.and_then(|source| source.events.pop_front_if(is_due)) {
            // The reader has gone, as `head` does.
            Some(event)
                if options.wants(&event)
                    && writeln!(stdout(), "{}", options.line(&event)).is_err() =>
            {
                return Ok(());
            }
            Some(_) => {}
            None if options.no_follow => return Ok(()),
            None => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Reads the event stores, since the streams keep only what is recent.
async fn print_saga(options: &Options, backend: &dyn Backend, saga: Uuid) -> Result<()> {
    let search = async |service| search_saga(&*backend.store(service), saga).await;
    let found = try_join_all(services::names().into_iter().map(search)).await?;
    if found.iter().any(|events| events.len() == MOST_SAGA_EVENTS) {
        eprintln!("Only {MOST_SAGA_EVENTS} events of each service are shown.");
    }
    let hops = timeline(found.concat());
    ensure!(!hops.is_empty(), "no event belongs to the saga {saga}");

    let Envelope { time, traceparent, .. } = &*hops[0].event;
    let heading = format!("saga {saga}  at {time:.3}  trace {:032x}", traceparent.trace_id);
    let lines =
        hops.iter().filter(|hop| options.wants(&hop.event)).map(|hop| options.hop_line(hop));
    for line in (!options.json).then_some(heading).into_iter().chain(lines) {
        if writeln!(stdout(), "{line}").is_err() {
            break;
        }
    }
    Ok(())
}

impl Options {
    fn wants(&self, event: &Envelope) -> bool {
        (self.types.is_empty() || self.types.iter().any(|name| *name == event.name))
            && (self.service.is_empty() || self.service.contains(&event.service()))
    }

    fn hop_line(&self, Hop { service, at_millis, hop_millis, event }: &Hop) -> String {
        if self.json {
            return event.to_json();
        }
        let hop = hop_millis.map(|millis| format!("{millis:+.1} ms")).unwrap_or_default();
        let Envelope { name, subject, version, .. } = &**event;
        format!("{at_millis:>8.1} ms  {hop:>10}  {service:<15}  {name:<24}  {subject} v{version}")
    }

    fn line(&self, event: &Envelope) -> String {
        if self.json {
            return event.to_json();
        }
        let Envelope { time, name, subject, version, correlation_id, .. } = event;
        format!(
            "{time:.3}  {:<15}  {name:<24}  {subject} v{version}  saga {correlation_id}",
            event.service()
        )
    }
}

struct Source {
    batches: mpsc::Receiver<deuce_runtime::Result<Vec<Arc<Envelope>>>>,
    events: VecDeque<Arc<Envelope>>,
    caught_up: bool,
}

impl Source {
    fn new(mut tail: Box<dyn Tail>) -> Self {
        let (sender, batches) = mpsc::channel(1);
        tokio::spawn(async move { while sender.send(tail.next().await).await.is_ok() {} });
        Self { batches, events: VecDeque::new(), caught_up: false }
    }

    /// Waits for the next batch only while there is a backlog.
    async fn refill(&mut self, follow: bool) -> Result<()> {
        let batch = match (self.events.is_empty(), self.caught_up) {
            (true, false) => self.batches.recv().await,
            (true, true) if follow => self.batches.try_recv().ok(),
            _ => None,
        };
        if let Some(batch) = batch.transpose()? {
            self.caught_up |= batch.is_empty();
            self.events.extend(batch);
        }
        Ok(())
    }
}
