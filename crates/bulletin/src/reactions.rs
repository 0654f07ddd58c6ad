use deuce_contracts::{court::ScheduleEvent, mail::AccessEvent, member::MemberEvent};
use deuce_runtime::{Reaction, Result};

use crate::{
    content,
    domain::{
        content::ContentEvent,
        letter::{Letter, LetterTopic},
        notice::{Notice, NoticeKind},
        reminder::ReminderEvent,
    },
    inbox, mail,
};

pub async fn discard_obsolete_records(reaction: Reaction, event: ContentEvent) -> Result<()> {
    content::discard(&reaction, &event.data().obsolete).await
}

pub async fn forget_an_erased_member(reaction: Reaction, event: MemberEvent) -> Result<()> {
    match event {
        MemberEvent::MemberErased(member) => inbox::erase(&reaction, member.member_id).await,
        _ => Ok(()),
    }
}

pub async fn mail_the_players(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let notices = || Notice::all_of(&event, reaction.envelope.time);
    mail::queue(&reaction, || notices().into_iter().map(Letter::telling).collect()).await
}

pub async fn mail_the_reminder(reaction: Reaction, event: ReminderEvent) -> Result<()> {
    let notices =
        || Notice::for_each_player(event.data(), NoticeKind::Reminder, reaction.envelope.time);
    mail::queue(&reaction, || notices().into_iter().map(Letter::telling).collect()).await
}

pub async fn mail_a_code(reaction: Reaction, event: AccessEvent) -> Result<()> {
    let (id, wish) = (reaction.envelope.id.into(), event.data());
    let about = LetterTopic::Access(wish.purpose);
    mail::queue(&reaction, || vec![Letter::new(id, wish.member_id, about, wish.at)]).await
}
