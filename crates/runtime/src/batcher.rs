use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

const LARGEST_BATCH: usize = 1000;

/// Turns many concurrent calls into few: each round takes whatever is waiting, with no timer.
///
/// Rounds run in their own task, so a caller who leaves cannot cancel one halfway.
pub struct Batcher<In, Out> {
    queue: mpsc::UnboundedSender<(In, oneshot::Sender<Result<Out>>)>,
}

impl<In: Send + 'static, Out: Send + 'static> Batcher<In, Out> {
    /// `round` answers each input, in order.
    pub fn new<F>(round: impl Fn(Vec<In>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Out>>> + Send,
    {
        let (queue, mut waiting) = mpsc::unbounded_channel::<(In, oneshot::Sender<_>)>();
        tokio::spawn(async move {
            let mut calls = Vec::new();
            while waiting.recv_many(&mut calls, LARGEST_BATCH).await > 0 {
                let (inputs, callers): (Vec<_>, Vec<_>) = calls.drain(..).unzip();
                match round(inputs).await {
                    Ok(outputs) => {
                        for (caller, output) in callers.into_iter().zip(outputs) {
                            caller.send(Ok(output)).ok();
                        }
                    }
                    Err(error) => {
                        // In an outage, those who queued meanwhile would only wait to hear the same.
                        let queued = std::iter::from_fn(|| waiting.try_recv().ok());
                        let queued = error.is_outage().then_some(queued).into_iter().flatten();
                        for caller in callers.into_iter().chain(queued.map(|(_, caller)| caller)) {
                            caller.send(Err(error.clone())).ok();
                        }
                    }
                }
            }
        });
        Self { queue }
    }

    pub async fn call(&self, input: In) -> Result<Out> {
        let (caller, answer) = oneshot::channel();
        self.queue.send((input, caller)).ok();
        answer.await.map_err(|_| Error::internal("a batch ended without an answer"))?
    }
}
