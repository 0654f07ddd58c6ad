use std::{collections::HashMap, sync::Arc};

use crate::{
    Batcher,
    ports::{Commit, EventStore, Ports, StreamPosition},
};

/// The event store, one stream at a time for its callers and in batches for the database.
pub(crate) struct Journal {
    /// Hands the commit back, with whether its place was free.
    pub append: Batcher<Commit, (Commit, bool)>,
    pub load: Batcher<StreamPosition, Vec<Commit>>,
    pub find: Batcher<String, Vec<Arc<Commit>>>,
}

impl Journal {
    pub fn new(ports: &Ports) -> Self {
        let (store, bus) = (&ports.store, ports.bus.clone());
        let append = move |store: Arc<dyn EventStore>, commits: Vec<Commit>| {
            bus.expect_commits();
            async move {
                let stored = store.append(&commits).await?;
                Ok(commits.into_iter().zip(stored).collect())
            }
        };
        Self {
            append: batched(store, append),
            load: batched(store, |store, positions: Vec<StreamPosition>| async move {
                let mut streams = HashMap::<_, Vec<_>>::new();
                for commit in store.load(&positions).await? {
                    streams.entry(commit.stream.clone()).or_default().push(commit);
                }
                let commits_after = |position: &StreamPosition| {
                    let commits = streams.get(&position.stream).into_iter().flatten();
                    commits.filter(|commit| commit.sequence > position.sequence).cloned().collect()
                };
                Ok(positions.iter().map(commits_after).collect())
            }),
            find: batched(store, |store, keys: Vec<String>| async move {
                let commits: Vec<_> = store.find(&keys).await?.into_iter().map(Arc::new).collect();
                let mut by_key = HashMap::<_, Vec<_>>::new();
                for commit in &commits {
                    for key in &commit.keys {
                        by_key.entry(key).or_default().push(commit.clone());
                    }
                }
                Ok(keys.iter().map(|key| by_key.get(key).cloned().unwrap_or_default()).collect())
            }),
        }
    }
}

pub(crate) fn batched<In: Send + 'static, Out: Send + 'static, F>(
    store: &Arc<dyn EventStore>,
    round: impl Fn(Arc<dyn EventStore>, Vec<In>) -> F + Send + 'static,
) -> Batcher<In, Out>
where
    F: Future<Output = crate::Result<Vec<Out>>> + Send + 'static,
{
    let store = store.clone();
    Batcher::new(move |inputs| round(store.clone(), inputs))
}
