//! Who may see an event live. The service that owns the event decides, and the gateway only
//! matches circles.

use deuce_kernel::{Envelope, Event, Topic};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use uuid::Uuid;

use crate::Result;

/// Callers who see the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Circle {
    Operators,
    /// The managers of this club, and of the clubs above it.
    Managers(Uuid),
    /// Its members, and its [`Managers`](Self::Managers).
    Club(Uuid),
    Member(Uuid),
}

type View = (Vec<Circle>, Box<RawValue>);

/// Who sees what of one event. Operators see all of it anyway, and by default nobody else does.
#[derive(Default)]
pub struct Audience {
    views: Vec<View>,
    review: Vec<Circle>,
}

impl Audience {
    /// Shows `data` in place of the event's own. A caller gets the first view that is for them.
    pub fn show(mut self, to: impl IntoIterator<Item = Circle>, data: impl Serialize) -> Self {
        let data = to_raw_value(&data).expect("a view is plain data");
        self.views.push((to.into_iter().collect(), data));
        self
    }

    /// The event may have changed these callers' rights, so their streams are checked again.
    pub fn review(mut self, circles: impl IntoIterator<Item = Circle>) -> Self {
        self.review.extend(circles);
        self
    }
}

/// One event as the gateway gets it.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    /// Each is a whole CloudEvent, ready to be sent.
    pub views: Vec<View>,
    pub review: Vec<Circle>,
}

type Decide = dyn Fn(&Envelope) -> Result<Audience> + Send + Sync;

#[derive(Default)]
pub(crate) struct Audiences(Vec<(Topic, Box<Decide>)>);

impl Audiences {
    pub fn add<E: Event>(&mut self, audience: fn(&Envelope, E) -> Audience) {
        self.0.push((E::TOPIC, Box::new(move |event| Ok(audience(event, E::decode(event)?)))));
    }

    /// An event that is no news is shown to nobody, but may still have changed rights.
    pub fn notice(&self, event: &Envelope, is_news: bool) -> Result<Notice> {
        let decide = self.0.iter().find(|(topic, _)| event.is_about(*topic));
        // An event that this version cannot read is for operators only.
        let Audience { views: shown, review } =
            decide.and_then(|(_, decide)| decide(event).ok()).unwrap_or_default();
        let mut views = vec![];
        if is_news {
            views.push((vec![Circle::Operators], to_raw_value(event)?));
            for (circles, data) in shown {
                let mut event = event.clone();
                event.data = data;
                views.push((circles, to_raw_value(&event)?));
            }
        }
        Ok(Notice { views, review })
    }
}
