use std::{future::ready, ops::Deref, sync::Arc};

use async_trait::async_trait;
use deuce_kernel::{Envelope, Event, Topic};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};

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

type React = dyn Fn(Reaction) -> Result<BoxFuture<'static, Result<()>>> + Send + Sync;

#[derive(Default)]
pub(crate) struct Reactions(Vec<(Topic, Arc<str>, Box<React>)>);

impl Reactions {
    pub fn add<E: Event, F>(&mut self, name: &str, topic: Topic, react: fn(Reaction, E) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let decode_and_react = move |reaction: Reaction| {
            let event = E::decode(&reaction.envelope)?;
            Ok(react(reaction, event).boxed())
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
        let reactions = FuturesUnordered::new();
        for event in events {
            for (_, name, react) in self.0.iter().filter(|(topic, ..)| event.is_about(*topic)) {
                // Made only when its turn comes: most end at once, and so they share their memory.
                let reacting = async move {
                    let context = Context {
                        key: Some(Key::Message { event: event.id, reaction: name.clone() }),
                        unpublished: Some(unpublished.clone()),
                        ..Context::caused_by(service, event.as_cause())
                    };
                    react(Reaction { context, envelope: event.clone() })?.await
                };
                let failure = |ended: Result<()>| ended.err().map(|error| (event.clone(), error));
                reactions.push(trace::within(event.traceparent, reacting).map(failure));
            }
        }
        let mut failures: Vec<Failure> = reactions.filter_map(ready).collect().await;
        failures.sort_by_key(|(event, _)| event.id);
        failures.dedup_by_key(|(event, _)| event.id);
        failures
    }
}
