//! The mail server. Nothing here puts its URL, an address or a server's words into an error,
//! because errors are logged.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use deuce_runtime::{Error, Result};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{
        Mailbox,
        header::{ContentType, HeaderName, HeaderValue},
    },
    transport::smtp,
};
use url::Url;

use crate::domain::{letter::LetterId, wording::Wording};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct MailSettings {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    /// Where members reach Deuce, without a slash at the end.
    pub(super) site: String,
}

impl MailSettings {
    pub fn new(smtp_url: &str, from: &str, public_url: &str) -> anyhow::Result<Self> {
        let smtp_url = with_tls_by_default(smtp_url)?;
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(smtp_url.as_str())
            .map_err(|error| anyhow!("--smtp-url: {error}"))?;
        let from = from.parse().context("--mail-from: expected `Name <address>` or an address")?;
        let site = public_url.trim_end_matches('/').to_owned();
        Ok(Self { transport: transport.timeout(Some(PATIENCE)).build(), from, site })
    }

    /// Connects and signs in.
    pub(super) async fn probe(&self) -> Result<()> {
        let answers = tokio::time::timeout(PATIENCE, self.transport.test_connection()).await;
        match answers.unwrap_or(Ok(false)).map_err(without_personal_data)? {
            true => Ok(()),
            false => Err(Error::unavailable("the mail server", "it does not answer")),
        }
    }

    pub(super) async fn send(&self, id: LetterId, to: Mailbox, wording: Wording) -> Result<()> {
        // RFC 3834: no out-of-office answers, please.
        let automatic = HeaderName::new_from_ascii_str("Auto-Submitted");
        let greeting = format!("Hello {},", to.name.as_deref().unwrap_or_default());
        let message = Message::builder()
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .from(self.from.clone())
            .to(to)
            .subject(wording.title)
            .header(ContentType::TEXT_PLAIN)
            .raw_header(HeaderValue::new(automatic, "auto-generated".to_owned()))
            .body(format!("{greeting}\n\n{}\n", wording.text))
            .map_err(Error::internal)?;
        self.transport.send(message).await.map(drop).map_err(without_personal_data)
    }
}

/// Mails hold codes, so leaving the machine unencrypted takes an explicit `?tls=off`.
fn with_tls_by_default(text: &str) -> anyhow::Result<Url> {
    let expected = "--smtp-url: expected smtp://[USER:PASSWORD@]HOST[:PORT] or smtps://…";
    let mut url = Url::parse(text).context(expected)?;
    ensure!(matches!(url.scheme(), "smtp" | "smtps"), expected);
    let host = url.host_str().context(expected)?;
    let is_loopback = ["localhost", "127.0.0.1"].contains(&host);
    match url.query() {
        Some("tls=off") => url.set_query(None),
        None if url.scheme() == "smtp" && !is_loopback => url.set_query(Some("tls=required")),
        _ => {}
    }
    Ok(url)
}

fn without_personal_data(error: smtp::Error) -> Error {
    let cause = match error.status() {
        Some(code) => format!("it answered {code}"),
        None if error.is_response() => "its answer is not SMTP".to_owned(),
        None => error.to_string(),
    };
    Error::unavailable("the mail server", cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mail_to_another_host_is_encrypted_unless_that_is_turned_off() {
        for (given, used) in [
            ("smtp://u:p@mail.example.org:587", "smtp://u:p@mail.example.org:587?tls=required"),
            ("smtp://mail.example.org?tls=off", "smtp://mail.example.org"),
            ("smtps://mail.example.org", "smtps://mail.example.org"),
            ("smtp://127.0.0.1:1025", "smtp://127.0.0.1:1025"),
        ] {
            assert_eq!(with_tls_by_default(given).unwrap().as_str(), used);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for bad in ["hunter2:x@host", "smtp://u:hunter2/@host", "smtp://u:hunter2@host?x=1"] {
            let error = MailSettings::new(bad, "a@example.org", "").err().unwrap();
            let said = format!("{error:#}");
            assert!(said.starts_with("--smtp-url") && !said.contains("hunter2"), "{said}");
        }
    }
}
