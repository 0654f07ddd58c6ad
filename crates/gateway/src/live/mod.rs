//! `GET /events`: server-sent events. The services say which circles may see each event, and the
//! member service says which circles a caller is in.

mod follow;
mod hub;

use axum::{
    body::{Body, Bytes},
    extract::State,
    http::{
        HeaderMap, HeaderName,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use deuce_runtime::{
    Result,
    observe::{EVENT_STREAM, HEARTBEAT},
};
use futures::{StreamExt, stream};
pub use hub::Hub;
use hub::Subscription;
use tokio::{sync::Semaphore, time::timeout};

use crate::{Gateway, viewer::Viewer};

/// Clients pass over a comment.
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// After a gap every stream is reviewed, and together they would crowd out sign-ins.
static REVIEWS: Semaphore = Semaphore::const_new(32);

/// Follow the events that the caller may see
///
/// Each message is one CloudEvent, whose `data` holds what the caller may know. Nothing is
/// replayed: load what you show once the stream is open, and again after a message named `gap`.
/// The stream ends when the token expires, the caller's rights change, or the client falls behind.
#[utoipa::path(get, path = "/events",
    responses((status = 200, description = "Server-sent events", body = String, content_type = "text/event-stream")))]
pub async fn follow_events(
    State(gateway): State<Gateway>,
    viewer: Viewer,
    headers: HeaderMap,
) -> Result<Response> {
    let subscription = gateway.hub.subscribe(&viewer, &gateway.upstreams).await?;
    let open = OpenStream { gateway, viewer, headers, subscription };
    let frames = stream::unfold(open, |open| async { Some((open.next_frames().await?, open)) });
    let frames = frames.flat_map(stream::iter).map(Ok::<_, !>);
    let headers = [
        (CONTENT_TYPE, EVENT_STREAM),
        (CACHE_CONTROL, "no-store"),
        // Or else nginx would hold events back.
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    Ok((headers, Body::from_stream(frames)).into_response())
}

struct OpenStream {
    gateway: Gateway,
    viewer: Viewer,
    headers: HeaderMap,
    subscription: Subscription,
}

impl OpenStream {
    /// `None` ends the stream.
    async fn next_frames(&self) -> Option<Vec<Bytes>> {
        timeout(HEARTBEAT, self.subscription.has_mail()).await.ok();
        let mail = self.subscription.collect()?;
        self.gateway.tokens.bearer(&self.headers).ok()?;
        if mail.review {
            let _turn = REVIEWS.acquire().await.ok()?;
            let now = Viewer::ask(&self.gateway, self.viewer.principal).await.ok()?;
            (now == self.viewer).then_some(())?;
        }
        Some(if mail.frames.is_empty() { vec![COMMENT] } else { mail.frames })
    }
}
