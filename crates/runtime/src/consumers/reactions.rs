use std::{ops::Deref, sync::Arc};

use async_trait::async_trait;
use deuce_kernel::{Envelope, Event, Topic};
use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};

use super::{Failure, Handler};
use crate::{
    Context, Result, Service,
    commands::{Key, Unpublished},
    observe::trace,
};

/// The context in which a service reacts to one event.
///
/// Message tracking: a command sent from here takes effect once on its aggregate, however often
/// the event is delivered. Send a second command to the same aggregate from a
/// [`part`](Context::part).
pub struct Reaction {
    context: Context,
    pub envelope: Arc<Envelope>,
}

impl Deref for Reaction {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

type React = dyn Fn(Reaction) -> BoxFuture<'static, Result<()>> + Send + Sync;

#[derive(Default)]
pub(crate) struct Reactions(Vec<(Topic, Arc<str>, Box<React>)>);

impl Reactions {
    pub fn add<E: Event, F>(&mut self, name: &str, topic: Topic, react: fn(Reaction, E) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let decode_and_react = move |reaction: Reaction| {
            async move {
                let event = E::decode(&reaction.envelope)?;
                react(reaction, event).await
            }
            .boxed()
        };
        self.0.push((topic, name.into(), Box::new(decode_and_react)));
    }
}

#[async_trait]
impl Handler for Reactions {
    fn topics(&self) -> Vec<Topic> {
        self.0.iter().map(|(topic, ..)| *topic).collect()
    }

    /// All at once, so that their commands reach the store as one batch.
    async fn handle(
        &self,
        service: &Service,
        events: &[Arc<Envelope>],
        unpublished: &Unpublished,
    ) -> Vec<Failure> {
        let mut reactions = Vec::with_capacity(events.len());
        for event in events {
            for (_, name, react) in self.0.iter().filter(|(topic, ..)| event.is_about(*topic)) {
                let context = Context {
                    key: Some(Key::Message { event: event.id, reaction: name.clone() }),
                    unpublished: Some(unpublished.clone()),
                    ..Context::caused_by(service, event.as_cause())
                };
                let reacting = react(Reaction { context, envelope: event.clone() });
                let reacting = trace::within(event.traceparent, reacting);
                reactions
                    .push(async move { reacting.await.err().map(|error| (event.clone(), error)) });
            }
        }
        let mut failures: Vec<Failure> = join_all(reactions).await.into_iter().flatten().collect();
        failures.dedup_by_key(|(event, _)| event.id);
        failures
    }
}
