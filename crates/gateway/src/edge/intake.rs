//! Watches request bodies arrive, whichever handler reads them: not too slowly, and not too many
//! large ones at once. Room is taken for bytes that came, so announcing a large body holds none.

use std::{
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    BoxError, Router,
    body::{Body, Bytes},
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use deuce_runtime::{Error, http::Problem};
use hyper::body::{Body as HttpBody, Frame, Incoming, SizeHint};
use tokio::{
    sync::Semaphore,
    time::{Sleep, sleep},
};
use tower::ServiceExt;

use super::EdgeLimits;

/// Bodies up to this size need no room, so uploads never crowd out ordinary calls.
pub const SMALL_BODY: usize = 16 << 10;
const SLOWEST_BYTES_A_SECOND: f64 = 16_384.0;

pub struct Intake {
    patience: Duration,
    room: Semaphore,
}

impl Intake {
    pub fn new(limits: EdgeLimits) -> Arc<Self> {
        Arc::new(Self { patience: limits.body_patience, room: Semaphore::new(limits.upload_room) })
    }

    pub async fn answer(self: &Arc<Self>, router: Router, request: Request<Incoming>) -> Response {
        let size = request.body().size_hint().upper();
        if size == Some(0) {
            return router.oneshot(request).await.into_response();
        }
        let arrival =
            Arc::new(Arrival { intake: self.clone(), held: 0.into(), refusal: OnceLock::new() });
        let request = request
            .map(|body| Body::new(Watched { body, arrival: arrival.clone(), came: 0, due: None }));
        let answering = async move {
            let response = router.oneshot(request).await.into_response();
            arrival
                .refusal
                .get()
                .map_or(response, |refusal| refusal.as_ref().clone().into_response())
        };
        if size.is_some_and(|size| size <= SMALL_BODY as u64) {
            return answering.await;
        }
        // A service goes on with a body after its client has left, so the room stays taken too.
        tokio::spawn(answering).await.map_err(Error::internal).into_response()
    }
}

/// Lasts until the answer, and then gives its room back.
struct Arrival {
    intake: Arc<Intake>,
    held: AtomicUsize,
    refusal: OnceLock<Box<Problem>>,
}

impl Arrival {
    fn make_room(&self, size: usize) -> Result<(), BoxError> {
        let more = size.saturating_sub(SMALL_BODY) - self.held.load(Relaxed);
        if more > 0 {
            let room = self.intake.room.try_acquire_many(more as u32).map_err(|_| {
                let detail = "too many large bodies are arriving at once; try again shortly";
                self.refuse(StatusCode::SERVICE_UNAVAILABLE, "too_many_uploads", detail)
            })?;
            room.forget();
            self.held.fetch_add(more, Relaxed);
        }
        Ok(())
    }

    fn refuse(&self, status: StatusCode, code: &str, detail: &str) -> BoxError {
        self.refusal.get_or_init(|| Box::new(Problem::new(status, code, detail)));
        detail.into()
    }
}

impl Drop for Arrival {
    fn drop(&mut self) {
        self.intake.room.add_permits(*self.held.get_mut());
    }
}

struct Watched {
    body: Incoming,
    arrival: Arc<Arrival>,
    came: usize,
    /// Set at the first wait.
    due: Option<Pin<Box<Sleep>>>,
}

fn earned_by(bytes: usize) -> Duration {
    Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_A_SECOND)
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { body, arrival, came, due } = self.get_mut();
        let Poll::Ready(frame) = Pin::new(body).poll_frame(context)? else {
            let first = || Box::pin(sleep(arrival.intake.patience + earned_by(*came)));
            ready!(due.get_or_insert_with(first).as_mut().poll(context));
            let detail = "the body arrives too slowly";
            let refusal = arrival.refuse(StatusCode::REQUEST_TIMEOUT, "too_slow", detail);
            return Poll::Ready(Some(Err(refusal)));
        };
        if let Some(data) = frame.as_ref().and_then(Frame::data_ref) {
            *came += data.len();
            arrival.make_room(*came)?;
            if let Some(due) = due {
                let later = due.deadline() + earned_by(data.len());
                due.as_mut().reset(later);
            }
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
