use deuce_contracts::{
    BookingId, ClubId, MemberId, Money, Reason, RequestId,
    court::{Booking, BookingState, ScheduleEvent, Share},
};
use deuce_kernel::{Event, scenario::given};
use jiff::{SignedDuration, Timestamp};
use proptest::{prelude::*, test_runner::RngSeed};
use uuid::Uuid;

use super::{
    content::{self, Content, ContentId, ContentItem, ContentKind},
    file::FileFacts,
    letter::{Command, Delivery, DropReason, Letter},
    notice::{Notice, NoticeKind},
    reminder::Reminder,
    wording::Wording,
};

const ADA: MemberId = MemberId::numbered(1);
const BEN: MemberId = MemberId::numbered(2);

/// Minutes from the start of the game, at 18:00 in Berlin.
fn minute(number: i64) -> Timestamp {
    "2027-07-06T16:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(number)
}

/// Ada pays 6.05, and Ben nothing.
fn booking() -> Booking {
    Booking {
        booking_id: BookingId::numbered(1),
        club_id: ClubId::numbered(1),
        partner_request_id: None,
        from_waiting_list: false,
        ordered_at: minute(-600),
        players: vec![ADA, BEN],
        guests: 0,
        state: BookingState::Confirmed,
        slot: "2027-07-06 18:00-19:00".parse().unwrap(),
        court_id: None,
        court_name: "Court 3".parse().ok(),
        shares: vec![Share { member_id: ADA, amount: Money::minor_units(605) }],
        reason: None,
        refund: false,
        window_playable: false,
    }
}

fn cancelled(refund: bool) -> ScheduleEvent {
    let reason = Some(Reason::new("closed", "the court is closed"));
    ScheduleEvent::SessionCancelled(Booking { refund, reason, ..booking() })
}

#[test]
fn each_player_gets_one_notice_that_says_how_the_game_came_about() {
    use NoticeKind::*;
    let confirmed = ScheduleEvent::SessionCreateSucceeded;
    let partner_request_id = Some(RequestId::numbered(1));
    for (event, kinds) in [
        (confirmed(booking()), &[Booked, Booked][..]),
        (confirmed(Booking { partner_request_id, ..booking() }), &[Matched, Matched]),
        (confirmed(Booking { from_waiting_list: true, ..booking() }), &[WaitingList, WaitingList]),
        (cancelled(true), &[Refunded, Cancelled]),
        (cancelled(false), &[Cancelled, Cancelled]),
        (ScheduleEvent::SessionReserved(booking()), &[]),
        (ScheduleEvent::SessionCreateFailed(booking()), &[]),
    ] {
        let notices = Notice::all_of(&event, minute(0));
        assert_eq!(notices.iter().map(|notice| notice.kind).collect::<Vec<_>>(), kinds);
    }
}

#[test]
fn a_cancellation_says_why_and_what_becomes_of_the_share() {
    let text = |refund, currency: &str| {
        let notice = &Notice::all_of(&cancelled(refund), minute(0))[0];
        Wording::of_notice(notice, &currency.parse().unwrap()).text
    };
    let opening = "Court 3 on Tue 6 Jul, 18:00–19:00, is cancelled (the court is closed).";
    assert_eq!(text(true, "EUR"), format!("{opening} 6.05 EUR goes back to your wallet."));
    assert_eq!(text(false, "JPY"), format!("{opening} Your 605 JPY is not refunded."));
}

#[test]
fn players_are_reminded_once_in_the_last_two_hours_unless_they_have_just_booked() {
    let remind = |booking| (booking, "Europe/Berlin".parse().unwrap());
    let early = given::<Reminder>(minute(-121), []).when(remind(booking())).then(&[]);
    let due = early.at(minute(-120)).when(remind(booking())).then(&["PlayersReminded"]);
    due.at(minute(-60)).when(remind(booking())).then(&[]);

    given::<Reminder>(minute(0), []).when(remind(booking())).then(&[]);
    let sudden = Booking { ordered_at: minute(-90), ..booking() };
    given::<Reminder>(minute(-60), []).when(remind(sudden)).then(&[]);
}

fn queue() -> Command {
    Command::Queue(Letter::telling(Notice::all_of(&cancelled(true), minute(0)).remove(0)))
}

fn attempt() -> Command {
    Command::Attempt { mail_on_since: minute(0) }
}

#[test]
fn an_attempt_keeps_others_off_for_a_pause_that_doubles() {
    let first = given::<Delivery>(minute(0), [queue(), attempt()]).then(&["MailAttempted"]);
    let second = first.at(minute(1)).when(attempt()).then(&[]).at(minute(2)).when(attempt());
    let third = second.then(&["MailAttempted"]).at(minute(5)).when(attempt()).then(&[]);
    third.at(minute(6)).when(attempt()).then(&["MailAttempted"]);
}

#[test]
fn a_letter_is_dropped_after_three_days_or_if_mail_was_off_in_between() {
    let queued = || given::<Delivery>(minute(0), [queue()]);
    queued().at(minute(72 * 60)).when(attempt()).then(&["MailDropped"]);
    let after_a_break = Command::Attempt { mail_on_since: minute(5) };
    queued().at(minute(5)).when(after_a_break).then(&["MailDropped"]);
}

#[test]
fn an_edit_lists_the_records_it_replaces_and_loses_to_an_edit_before_it() {
    let [text, new_text, file] = [1, 2, 3].map(Uuid::from_u128);
    let (content_id, club_id) = (ContentId::numbered(1), ClubId::numbered(1));
    let first = ContentItem {
        content_id,
        club_id,
        kind: ContentKind::News,
        details: text,
        file: Some(file),
    };
    let second = ContentItem { details: new_text, ..first };
    let save = |edited, result| content::Command::Save { edited, result };

    let same = given::<Content>(minute(0), [save(None, first)]).when(save(Some(first), first));
    let edited = same.then(&[]).when(save(Some(first), second)).then(&["ContentChanged"]);
    assert_eq!(edited.events()[0].data().obsolete, [text]);
    let late = edited.when(save(Some(first), first)).then_refused("lost_race");
    let removed = late.when(content::Command::Remove).then(&["ContentRemoved"]);
    assert_eq!(removed.events()[0].data().obsolete, [file, new_text]);
    removed.when(save(None, first)).then(&["ContentPublished"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_letter_is_queued_once_and_nothing_follows_its_end(
        steps in prop::collection::vec((0..4_usize, 0..900_i64), 0..30),
    ) {
        let commands = [queue(), attempt(), Command::MarkSent, Command::Drop(DropReason::Unwanted)];
        let (mut delivery, mut now, mut names) = (given::<Delivery>(minute(0), []), 0, vec![]);
        for (command, pause) in steps {
            now += pause;
            delivery = delivery.at(minute(now)).when(commands[command].clone());
            names.extend(delivery.events().iter().map(Event::name));
        }
        prop_assert!(names.first().is_none_or(|first| *first == "MailQueued"));
        prop_assert!(names.iter().skip(1).rev().skip(1).all(|name| *name == "MailAttempted"));
        prop_assert!(!names.iter().skip(1).any(|name| *name == "MailQueued"));
    }

    #[test]
    fn any_upload_gets_a_harmless_name_and_is_never_a_page(
        name in "(?s).{0,300}",
        start in prop::sample::select(vec![&b"GIF89a"[..], b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"<"]),
        rest in prop::collection::vec(any::<u8>(), 0..64),
    ) {
        let file = FileFacts::of(&name, &[start, &rest].concat(), String::new()).unwrap();
        prop_assert!(!file.name.starts_with('.') && file.name.chars().count() <= 120);
        prop_assert!(!file.name.contains(['/', '\\', '"', ';', '%', '<', '\u{202e}']), "{}", file.name);
        prop_assert!(start != b"<" || file.media_type == "application/octet-stream");
    }
}
