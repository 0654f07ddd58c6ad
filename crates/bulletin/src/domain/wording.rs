//! Notifications and mails in plain words.

use deuce_contracts::{Currency, Money, Name, mail::AccessPurpose};
use serde::Serialize;
use utoipa::ToSchema;

use super::notice::{Notice, NoticeKind};

#[derive(Debug, Serialize, ToSchema)]
pub struct Wording {
    /// One line.
    pub title: String,
    pub text: String,
}

impl Wording {
    pub fn of_notice(notice: &Notice, currency: &Currency) -> Self {
        let slot = notice.slot;
        let court = notice.court_name.as_deref().unwrap_or("A court");
        let (day, start) = (slot.date.0.strftime("%a %-d %b"), slot.start_time);
        let game = format!("{court} on {day}, {start}–{},", slot.end_time);
        let (heading, what) = match notice.kind {
            NoticeKind::Matched => ("You have a game", "is booked for your game."),
            NoticeKind::Booked => ("Court booked", "is booked for you."),
            NoticeKind::WaitingList => ("You got a place", "came free and is now booked for you."),
            NoticeKind::Reminder => ("You play soon", "is waiting for you."),
            NoticeKind::Cancelled => ("Cancelled", "is cancelled"),
            NoticeKind::Refunded => ("Cancelled and refunded", "is cancelled"),
        };
        let why = notice.reason.as_ref().map(|reason| format!(" ({}).", reason.detail));
        let money = notice.share.and_then(|share| match (notice.kind, amount(share, currency)) {
            (NoticeKind::Reminder, _) => None,
            (NoticeKind::Refunded, share) => Some(format!(" {share} goes back to your wallet.")),
            (NoticeKind::Cancelled, share) => Some(format!(" Your {share} is not refunded.")),
            (_, share) => Some(format!(" Your share is {share}.")),
        });
        Self {
            title: format!("{heading}: {court}, {day}, {start}"),
            text: format!("{game} {what}{}{}", why.unwrap_or_default(), money.unwrap_or_default()),
        }
    }

    /// Adds what only a mail says.
    pub fn for_mail(self, other_players: &[Name], site: &str) -> Self {
        let names: Vec<_> = other_players.iter().map(|name| &**name).collect();
        let company = match names.is_empty() {
            true => String::new(),
            false => format!("\nWith: {}", names.join(", ")),
        };
        let footer = format!("See your games, or choose which mails you get, at {site}/");
        Self { text: format!("{}{company}\n\n{footer}", self.text), ..self }
    }

    pub fn of_access(purpose: AccessPurpose, code: &str, club: &str, site: &str) -> Self {
        let (title, opening, closing) = match purpose {
            AccessPurpose::Invitation => (
                format!("Your invitation to {club}"),
                format!("{club} invites you to book courts and find partners online."),
                format!("It works once, within {} days.", purpose.hours() / 24),
            ),
            AccessPurpose::Reset => (
                format!("Reset your password for {club}"),
                format!("Someone asked to reset your password for {club}."),
                format!(
                    "It works once, within {} hours. If you did not ask, you need do nothing.",
                    purpose.hours()
                ),
            ),
        };
        let link = format!("{site}/redeem?code={code}");
        Self { title, text: format!("{opening} Choose a password here:\n\n{link}\n\n{closing}") }
    }
}

/// A share is never negative.
fn amount(share: Money, currency: &Currency) -> String {
    let (decimals, unit) = (currency.decimals() as usize, 10_i64.pow(currency.decimals()));
    match (share.get() / unit, share.get() % unit) {
        (whole, _) if decimals == 0 => format!("{whole} {currency}"),
        (whole, fraction) => format!("{whole}.{fraction:0decimals$} {currency}"),
    }
}
