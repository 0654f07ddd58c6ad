//! One mail to one member. Its stream is the proof that it was sent, which no replay undoes.
//!
//! An attempt is stored before it is made, and puts the next one off. So only one replica makes
//! it, and a failure or a crash needs no further write to be tried again.

use deuce_contracts::{MemberId, ids, mail::AccessPurpose};
use deuce_kernel::{Aggregate, Decision, events};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::notice::Notice;

/// An attempt must end within this time. It doubles with each one.
pub const FIRST_PAUSE: SignedDuration = SignedDuration::from_mins(2);
const LIFETIME_HOURS: i64 = 72;

ids! { LetterId, }

events! {
    pub enum LetterEvent of "bulletin" / "letter", each with Letter {
        /// A mail is to be sent.
        MailQueued,
        /// One replica is sending it. Unless that works, it is due again later.
        MailAttempted,
        /// The mail server took it.
        MailSent,
        /// It will not be sent.
        MailDropped,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Letter {
    pub letter_id: LetterId,
    pub member_id: MemberId,
    pub about: LetterTopic,
    /// When the thing happened that it tells of.
    #[schema(value_type = String, format = DateTime)]
    pub occasion: Timestamp,
    pub attempts: u32,
    /// Null once it is sent or dropped.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub due_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<DropReason>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum LetterTopic {
    Game(Box<Notice>),
    Access(AccessPurpose),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DropReason {
    /// The member has turned this kind of mail off.
    Unwanted,
    /// The member has no usable address, or is erased.
    NoAddress,
    /// It could not be sent while it was still news.
    Outdated,
}

impl Letter {
    pub fn new(
        letter_id: LetterId,
        member_id: MemberId,
        about: LetterTopic,
        at: Timestamp,
    ) -> Self {
        Self {
            letter_id,
            member_id,
            about,
            occasion: at,
            attempts: 0,
            due_at: Some(at),
            dropped: None,
        }
    }

    pub fn telling(notice: Notice) -> Self {
        let (id, member, at) = (notice.notification_id.0, notice.member_id, notice.created_at);
        Self::new(id.into(), member, LetterTopic::Game(Box::new(notice)), at)
    }

    /// False for what happened before mail was turned on, or too long ago.
    pub fn is_news(&self, mail_on_since: Timestamp, now: Timestamp) -> bool {
        let hours = match self.about {
            LetterTopic::Access(purpose) => purpose.hours().min(LIFETIME_HOURS),
            LetterTopic::Game(_) => LIFETIME_HOURS,
        };
        mail_on_since <= self.occasion && now < self.occasion + SignedDuration::from_hours(hours)
    }

    fn dropped(&self, reason: DropReason) -> LetterEvent {
        LetterEvent::MailDropped(Self { due_at: None, dropped: Some(reason), ..self.clone() })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delivery(Option<Letter>);

#[derive(Clone, Debug)]
pub enum Command {
    Queue(Letter),
    Attempt { mail_on_since: Timestamp },
    MarkSent,
    Drop(DropReason),
}

impl Aggregate for Delivery {
    type Id = LetterId;
    type Command = Command;
    type Event = LetterEvent;

    fn decide(&self, command: &Command, now: Timestamp) -> Decision<LetterEvent> {
        let open = self.0.as_ref().filter(|letter| letter.due_at.is_some());
        let event = match (command, open) {
            (Command::Queue(letter), _) => {
                self.0.is_none().then(|| LetterEvent::MailQueued(letter.clone()))
            }
            (_, None) => None,
            (Command::Attempt { .. }, Some(letter)) if letter.due_at > Some(now) => None,
            (Command::Attempt { mail_on_since }, Some(letter)) => {
                Some(match letter.is_news(*mail_on_since, now) {
                    true => LetterEvent::MailAttempted(Letter {
                        attempts: letter.attempts + 1,
                        due_at: Some(now + FIRST_PAUSE * (1 << letter.attempts.min(8))),
                        ..letter.clone()
                    }),
                    false => letter.dropped(DropReason::Outdated),
                })
            }
            (Command::MarkSent, Some(letter)) => {
                Some(LetterEvent::MailSent(Letter { due_at: None, ..letter.clone() }))
            }
            (Command::Drop(reason), Some(letter)) => Some(letter.dropped(*reason)),
        };
        Ok(Vec::from_iter(event))
    }

    fn evolve(&mut self, event: &LetterEvent) {
        self.0 = Some(event.data().clone());
    }
}
