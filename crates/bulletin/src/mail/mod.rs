//! Mail. Reactions queue letters, and a job on each replica sends those that are due.

mod outbox;
mod smtp;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use deuce_runtime::{Blueprint, Context, Error, Result, Service, ports::Record};
use futures::future::try_join_all;
use jiff::Timestamp;
pub use smtp::MailSettings;

use crate::domain::letter::{Command, Delivery, Letter};

const ON_SINCE_KEY: &str = "mail/on-since";

struct Mail {
    settings: MailSettings,
    /// Since when every start has had a mail server. Nothing older is ever mailed.
    on_since: Timestamp,
}

type Switch = OnceLock<Arc<Mail>>;

/// Tells the bulletin service which mail server to use, or that there is none.
pub fn send_mail(blueprint: Blueprint, settings: Option<MailSettings>) -> Blueprint {
    blueprint.before_serving(move |service| switch(service, settings.clone())).every(
        Duration::from_millis(500),
        "send mail",
        outbox::send_what_is_due,
    )
}

async fn switch(service: Service, settings: Option<MailSettings>) -> Result<()> {
    let (records, key) = (service.records(), || ON_SINCE_KEY.to_owned());
    let Some(settings) = settings else { return records.delete(key()).await };
    records.claim(Record::json(key(), &service.now(), None)?).await?;
    let contested = || Error::unavailable(service.name(), "a replica without mail is starting");
    let on_since = records.get(key()).await?.ok_or_else(contested)?;
    service.local::<Switch>().get_or_init(|| Arc::new(Mail { settings, on_since }));
    Ok(())
}

async fn mail(service: &Service) -> Result<Option<Arc<Mail>>> {
    service.started().await?;
    Ok(service.local::<Switch>().get().cloned())
}

pub async fn is_configured(service: &Service) -> Result<bool> {
    Ok(mail(service).await?.is_some())
}

/// A letter that the member does not want is queued too, and dropped when it is due. Otherwise a
/// replay would send it once they had changed their mind.
pub async fn queue(context: &Context, letters: impl FnOnce() -> Vec<Letter>) -> Result<()> {
    let Some(mail) = mail(context).await? else { return Ok(()) };
    let queue = async |letter: Letter| {
        let id = letter.letter_id;
        context.create::<Delivery>(&id, Command::Queue(letter)).await
    };
    let news = letters().into_iter().filter(|it| it.is_news(mail.on_since, context.now()));
    let queued: Vec<_> = news.map(queue).collect();
    try_join_all(queued).await.map(drop)
}
