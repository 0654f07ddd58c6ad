use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

const LARGEST_BATCH: usize = 1000;
const MOST_YIELDS: usize = 32;
/// Calls a round, as a moving average: even under load, some rounds have only one.
const BUSY: f32 = 1.25;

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
            let (mut calls, mut average) = (Vec::new(), 1.0);
            while waiting.recv_many(&mut calls, LARGEST_BATCH).await > 0 {
                if average > BUSY {
                    gather(&mut waiting, &mut calls).await;
                }
                average += (calls.len() as f32 - average) / 8.0;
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

/// The first of many callers wakes the batcher, and would have a round to itself. So the tasks
/// that are ready to run go first, for as long as they bring more calls.
async fn gather<T>(waiting: &mut mpsc::UnboundedReceiver<T>, calls: &mut Vec<T>) {
    for _ in 0..MOST_YIELDS {
        tokio::task::yield_now().await;
        let room = LARGEST_BATCH - calls.len();
        if waiting.is_empty() || waiting.recv_many(calls, room).await == 0 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn callers_who_are_ready_to_run_join_the_round() {
        let ((queue, mut waiting), mut calls) = (mpsc::unbounded_channel(), vec![0]);
        for call in 1..=3 {
            let queue = queue.clone();
            tokio::spawn(async move { queue.send(call).unwrap() });
        }
        gather(&mut waiting, &mut calls).await;
        assert_eq!(calls, [0, 1, 2, 3]);
    }

    #[tokio::test]
    async fn a_round_has_a_limit() {
        let sizes =
            Batcher::new(|calls: Vec<()>| async move { Ok(vec![calls.len(); calls.len()]) });
        let sizes = join_all((0..=3 * LARGEST_BATCH).map(|_| sizes.call(()))).await;
        assert_eq!(sizes.into_iter().map(Result::unwrap).max(), Some(LARGEST_BATCH));
    }
}
