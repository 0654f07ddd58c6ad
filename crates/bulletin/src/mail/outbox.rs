//! Sends the letters that are due.

use std::{collections::HashMap, time::Duration};

use axum::extract::Request;
use deuce_contracts::{
    MemberId,
    mail::{AccessPurpose, RECIPIENT_PATH, Recipient, RecipientQuery},
};
use deuce_directory::Directory;
use deuce_runtime::{
    Context, Error, Result, Service,
    http::{BODY_LIMIT, read_body},
    outlast_outages,
};
use futures::{StreamExt, stream};
use lettre::message::Mailbox;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::Mail;
use crate::{
    domain::{
        letter::{
            Command, Delivery, DropReason, FIRST_PAUSE, Letter, LetterEvent, LetterId, LetterTopic,
        },
        notice::{Notice, NoticeKind},
        wording::Wording,
    },
    inbox, queries,
};

/// Mail providers limit the connections of one account.
const CONNECTIONS: usize = 4;
const LONGEST_REST: Duration = Duration::from_secs(60);

/// While the mail server is down: since when, the next time to ask, and what was wrong.
#[derive(Default)]
struct Outage(Mutex<Option<(Instant, Instant, Error)>>);

pub async fn send_what_is_due(service: Service) -> Result<()> {
    let Some(mail) = super::mail(&service).await? else { return Ok(()) };
    let mut done = vec![];
    while !service.is_stopping() {
        let due = queries::letters_due(&service).await?;
        if due.is_empty() || due == done {
            break;
        }
        check_the_server(&service, &mail).await?;
        // One member's letters go in turn, so that a cancellation never overtakes its booking.
        let mut by_member = HashMap::<MemberId, Vec<LetterId>>::new();
        due.iter().for_each(|(id, member)| by_member.entry(*member).or_default().push(*id));
        let sending: Vec<_> =
            by_member.into_values().map(|ids| send_in_turn(&service, &mail, ids)).collect();
        let outcomes: Vec<_> = stream::iter(sending).buffer_unordered(CONNECTIONS).collect().await;
        outcomes.into_iter().collect::<Result<()>>()?;
        done = due;
    }
    Ok(())
}

/// An outage then uses up no letter's attempts, and the mail goes soon after it ends.
async fn check_the_server(service: &Service, mail: &Mail) -> Result<()> {
    let outage = service.local::<Outage>();
    let known = outage.0.lock().clone();
    let since = match known {
        Some((_, next_try, error)) if Instant::now() < next_try => return Err(error),
        Some((since, ..)) => since,
        None => Instant::now(),
    };
    let probed = mail.settings.probe().await;
    let next_try = Instant::now() + (since.elapsed() / 2).min(LONGEST_REST);
    *outage.0.lock() = probed.clone().err().map(|error| (since, next_try, error));
    probed
}

async fn send_in_turn(service: &Service, mail: &Mail, ids: Vec<LetterId>) -> Result<()> {
    for id in ids.iter().take_while(|_| !service.is_stopping()) {
        let context = Context::new(service);
        let attempt = Command::Attempt { mail_on_since: mail.on_since };
        let attempt = context.execute::<Delivery>(id, attempt).await?.events.pop();
        // Otherwise another replica has it, or it was outdated.
        let Some(LetterEvent::MailAttempted(letter)) = attempt else { continue };
        let too_slow = |_| Error::unavailable("the mail server", "it does not answer");
        let sent = timeout(FIRST_PAUSE.unsigned_abs() / 2, send(service, mail, &letter)).await;
        match sent.map_err(too_slow).flatten() {
            Ok(end) => {
                let note = || context.execute::<Delivery>(id, end.clone());
                outlast_outages("note that a mail was sent", note).await?;
            }
            Err(error) => tracing::warn!(letter = %id, %error, "a mail will be tried again"),
        }
    }
    Ok(())
}

/// Returns how the letter ends.
async fn send(service: &Service, mail: &Mail, letter: &Letter) -> Result<Command> {
    let (mentioned, code_for) = match &letter.about {
        LetterTopic::Game(notice) => match objection(service, notice).await? {
            Some(reason) => return Ok(Command::Drop(reason)),
            None => (notice.other_players(), None),
        },
        LetterTopic::Access(purpose) => (vec![], Some(*purpose)),
    };
    let query = RecipientQuery { member_id: letter.member_id, mentioned, code_for };
    let recipient = recipient(service, &query).await?;
    let Some((address, recipient)) = recipient.and_then(|it| Some((it.email.parse().ok()?, it)))
    else {
        return Ok(Command::Drop(DropReason::NoAddress));
    };
    let site = &mail.settings.site;
    let wording = match &letter.about {
        LetterTopic::Game(notice) => {
            let club = Directory::open(service).await?.club(notice.club_id).await?;
            Wording::of_notice(notice, &club.currency).for_mail(&recipient.mentioned, site)
        }
        LetterTopic::Access(purpose) => {
            access_wording(service, letter.member_id, *purpose, &recipient, site).await?
        }
    };
    let to = Mailbox::new(Some(recipient.name.to_string()), address);
    mail.settings.send(letter.letter_id, to, wording).await.map(|()| Command::MarkSent)
}

async fn objection(service: &Service, notice: &Notice) -> Result<Option<DropReason>> {
    if !inbox::preferences(service, notice.member_id).await?.mail.allow(notice.kind) {
        return Ok(Some(DropReason::Unwanted));
    }
    let club = Directory::open(service).await?.club(notice.club_id).await?;
    let is_outdated = match notice.kind {
        NoticeKind::Cancelled | NoticeKind::Refunded => false,
        NoticeKind::Reminder => {
            notice.slot.starts_at(&club.time_zone) <= service.now()
                || queries::is_cancelled(service, notice.booking_id).await?
        }
        _ => notice.slot.ends_at(&club.time_zone) <= service.now(),
    };
    Ok(is_outdated.then_some(DropReason::Outdated))
}

async fn access_wording(
    service: &Service,
    member: MemberId,
    purpose: AccessPurpose,
    recipient: &Recipient,
    site: &str,
) -> Result<Wording> {
    let directory = Directory::open(service).await?;
    let club = match directory.member(member).await?.club_id {
        Some(club) => directory.club(club).await?.name.to_string(),
        None => "Deuce".to_owned(),
    };
    let code = recipient.code.as_deref().ok_or_else(|| Error::internal("no code was made"))?;
    Ok(Wording::of_access(purpose, code, &club, site))
}

/// Events carry no addresses, so this is asked at the moment of sending.
async fn recipient(service: &Service, query: &RecipientQuery) -> Result<Option<Recipient>> {
    let request = Request::post(RECIPIENT_PATH).body(serde_json::to_vec(query)?.into());
    let answer = service.api()?.call_internal("member", request.map_err(Error::internal)?).await;
    if !answer.status().is_success() {
        return Err(Error::unavailable("member", answer.status()));
    }
    Ok(serde_json::from_slice(&read_body(answer.into_body(), BODY_LIMIT).await?)?)
}
