//! Hands each event to the open streams of the circles that may see it.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use axum::body::Bytes;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::observe::{Circle, Notice};
use parking_lot::Mutex;
use prometheus::{IntGauge, register_int_gauge};
use tokio::sync::Notify;

use super::follow::Following;
use crate::{Upstreams, viewer::Viewer};

const STREAMS_PER_MEMBER: usize = 20;
/// A client that is further behind is dropped. Frames are shared, so each costs it a pointer.
const FRAMES_BEHIND: usize = 4096;
const GAP: Bytes = Bytes::from_static(b"event: gap\ndata: {}\n\n");

static OPEN_STREAMS: LazyLock<IntGauge> = LazyLock::new(|| {
    register_int_gauge!("deuce_live_streams", "Open streams of server-sent events.")
        .expect("a metric is registered once")
});

pub struct Hub {
    state: Mutex<State>,
    open_streams: IntGauge,
}

#[derive(Default)]
struct State {
    circles: HashMap<Circle, HashMap<u64, Arc<Mailbox>>>,
    /// Numbers both subscriptions and notices.
    counter: u64,
    /// Only while there is a subscriber.
    following: Option<Following>,
}

#[derive(Default)]
struct Mailbox {
    mail: Mutex<Mail>,
    arrived: Notify,
}

#[derive(Default)]
pub struct Mail {
    pub frames: Vec<Bytes>,
    /// The caller's rights must be checked before anything more is sent.
    pub review: bool,
    last_notice: u64,
    overflowed: bool,
}

impl Mailbox {
    /// Takes only the first view of each notice.
    fn deliver(&self, notice: u64, frame: &Bytes) {
        let mut mail = self.mail.lock();
        if mail.frames.len() == FRAMES_BEHIND {
            *mail = Mail { overflowed: true, ..Mail::default() };
        }
        if !mail.overflowed && std::mem::replace(&mut mail.last_notice, notice) != notice {
            mail.frames.push(frame.clone());
        }
        self.arrived.notify_one();
    }

    fn review(&self) {
        self.mail.lock().review = true;
        self.arrived.notify_one();
    }
}

impl Default for Hub {
    fn default() -> Self {
        Self { state: Mutex::default(), open_streams: OPEN_STREAMS.clone() }
    }
}

impl Hub {
    /// Returns once the services are followed, so the caller sees whatever they do next.
    pub async fn subscribe(
        self: &Arc<Self>,
        viewer: &Viewer,
        upstreams: &Upstreams,
    ) -> Result<Subscription, Refusal> {
        let subscription = self.join(viewer)?;
        let start = || Following::start(self, upstreams);
        let connected = self.state.lock().following.get_or_insert_with(start).connected();
        connected.await;
        // The caller may have been locked just before anybody was listening.
        subscription.mailbox.review();
        Ok(subscription)
    }

    fn join(self: &Arc<Self>, viewer: &Viewer) -> Result<Subscription, Refusal> {
        let mut state = self.state.lock();
        let open = state.mailboxes(&Circle::Member(viewer.principal.0)).count();
        ensure(open < STREAMS_PER_MEMBER, || {
            let detail = format!("a member may have {STREAMS_PER_MEMBER} streams open at once");
            Refusal::too_many("too_many_streams", detail)
        })?;
        let (id, mailbox) = (state.next_number(), Arc::<Mailbox>::default());
        for circle in &viewer.circles {
            state.circles.entry(*circle).or_default().insert(id, mailbox.clone());
        }
        self.open_streams.inc();
        Ok(Subscription { hub: self.clone(), id, circles: viewer.circles.clone(), mailbox })
    }

    pub(super) fn publish(&self, notice: &Notice) {
        let mut state = self.state.lock();
        let number = state.next_number();
        for circle in &notice.review {
            state.mailboxes(circle).for_each(Mailbox::review);
        }
        for (circles, event) in &notice.views {
            let mut frame = None;
            for mailbox in circles.iter().flat_map(|circle| state.mailboxes(circle)) {
                let frame = frame.get_or_insert_with(|| format!("data: {event}\n\n").into());
                mailbox.deliver(number, frame);
            }
        }
    }

    /// What was missed may have been a lock.
    pub(super) fn announce_a_gap(&self) {
        let mut state = self.state.lock();
        let number = state.next_number();
        for mailbox in state.circles.values().flat_map(HashMap::values) {
            mailbox.review();
            mailbox.deliver(number, &GAP);
        }
    }
}

impl State {
    fn mailboxes(&self, circle: &Circle) -> impl Iterator<Item = &Mailbox> {
        self.circles.get(circle).into_iter().flat_map(HashMap::values).map(Arc::as_ref)
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}

pub struct Subscription {
    hub: Arc<Hub>,
    id: u64,
    circles: Vec<Circle>,
    mailbox: Arc<Mailbox>,
}

impl Subscription {
    pub async fn has_mail(&self) {
        self.mailbox.arrived.notified().await;
    }

    /// `None` once the client has fallen too far behind.
    pub fn collect(&self) -> Option<Mail> {
        let mut mail = self.mailbox.mail.lock();
        let empty = Mail { last_notice: mail.last_notice, ..Mail::default() };
        (!mail.overflowed).then(|| std::mem::replace(&mut *mail, empty))
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut state = self.hub.state.lock();
        for circle in &self.circles {
            let left = state.circles.get_mut(circle).map(|mailboxes| {
                mailboxes.remove(&self.id);
                mailboxes.len()
            });
            if left == Some(0) {
                state.circles.remove(circle);
            }
        }
        if state.circles.is_empty() {
            state.following = None;
        }
        self.hub.open_streams.dec();
    }
}

#[cfg(test)]
mod tests {
    use deuce_runtime::http::Principal;
    use serde_json::value::to_raw_value;
    use uuid::Uuid;

    use super::*;

    fn join(hub: &Arc<Hub>, member: u128, club: u128) -> Result<Subscription, Refusal> {
        let (member, club) = (Uuid::from_u128(member), Uuid::from_u128(club));
        let circles = vec![Circle::Member(member), Circle::Club(club)];
        hub.join(&Viewer { principal: Principal(member), circles })
    }

    /// Member 1 is shown 1, and the rest of club 1 is shown 2.
    fn notice() -> Notice {
        let view = |circle, data| (vec![circle], to_raw_value(&data).unwrap());
        let one = Uuid::from_u128(1);
        Notice {
            views: vec![view(Circle::Member(one), 1), view(Circle::Club(one), 2)],
            review: vec![],
        }
    }

    #[test]
    fn five_thousand_subscribers_get_one_view_each_and_share_its_bytes() {
        let hub = Arc::default();
        let club: Vec<_> = (1..=5000).map(|member| join(&hub, member, 1).unwrap()).collect();
        let stranger = join(&hub, 0, 2).unwrap();
        hub.publish(&notice());

        let got: Vec<_> = club.iter().map(|each| each.collect().unwrap().frames).collect();
        assert_eq!(got[0], ["data: 1\n\n"]);
        assert_eq!(got[1], ["data: 2\n\n"]);
        assert!(got[1..].iter().all(|it| it.len() == 1 && it[0].as_ptr() == got[1][0].as_ptr()));
        assert!(stranger.collect().unwrap().frames.is_empty());
    }

    #[test]
    fn a_client_that_falls_behind_is_dropped_and_holds_up_nobody() {
        let hub = Arc::default();
        let (slow, quick) = (join(&hub, 2, 1).unwrap(), join(&hub, 3, 1).unwrap());
        for _ in 0..FRAMES_BEHIND + 10 {
            hub.publish(&notice());
            assert_eq!(quick.collect().unwrap().frames.len(), 1);
        }
        assert!(slow.collect().is_none() && slow.mailbox.mail.lock().frames.is_empty());
    }

    #[test]
    fn a_member_has_only_so_many_streams_and_closed_ones_leave_nothing() {
        let hub = Arc::default();
        let open: Vec<_> = (0..STREAMS_PER_MEMBER).map(|_| join(&hub, 1, 1).unwrap()).collect();
        assert_eq!(join(&hub, 1, 1).err().unwrap().code, "too_many_streams");
        drop(open);
        assert!(hub.state.lock().circles.is_empty());
    }
}
