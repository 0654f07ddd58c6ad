//! The API's details are written for programmers. These are the same in plain words.

use deuce_contracts::Day;
use minijinja::{Environment, State};

use super::unit;
use crate::money::Unit;

/// By code, where the detail would not help someone who is using a page.
const SAYINGS: [(&str, &str); 12] = [
    ("circuit_open", "This part of Deuce is not available right now. Try again in a minute."),
    ("in_the_past", "That time has passed. Pick a later one."),
    ("insufficient_funds", "There is not enough money in the wallet."),
    ("internal", "Something went wrong on our side. Please try again."),
    ("invalid_player", "One of the players is not an active member of the club."),
    ("member_locked", "A member's account is locked. A manager of the club can help."),
    ("member_pending", "A manager has yet to approve your membership."),
    ("rate_limited", "That was a lot at once. Wait a moment, then try again."),
    ("reversed_times", "The end has to be later than the start."),
    ("unavailable", "This part of Deuce is not available right now. Try again in a minute."),
    ("wrong_credentials", "That e-mail address or user name and password do not match."),
    ("wrong_password", "The current password is not right."),
];

pub fn register(environment: &mut Environment) {
    environment.add_filter("plainly", |state: &State, detail: &str, code: Option<&str>| {
        let saying = SAYINGS.iter().find(|(known, _)| Some(*known) == code);
        saying.map_or_else(|| sentence(detail, &unit(state)), |(_, saying)| (*saying).to_owned())
    });
    environment.add_filter("spaced", |name: &str| capitalised(&spaced(name)));
}

fn sentence(detail: &str, unit: &Unit) -> String {
    let detail = detail.replace("invalid type: null, expected a string", "this is needed");
    let mut words = detail.split(' ').peekable();
    let mut plain = vec![];
    while let Some(word) = words.next() {
        if let Some(minor_units) = word.parse().ok().filter(|_| words.peek() == Some(&"minor")) {
            words.nth(1);
            plain.push(unit.display(minor_units));
        } else if let Ok(Day(date)) = word.parse() {
            plain.push(date.strftime("%a %-d %b").to_string());
        } else if is_field(word) {
            plain.push(spaced(word));
        } else if !word.strip_prefix('(').is_some_and(is_field) {
            plain.push(word.to_owned());
        }
    }
    format!("{}.", capitalised(plain.join(" ").trim_end_matches('.')))
}

/// Such as `startTime`.
fn is_field(word: &str) -> bool {
    word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase)
}

fn spaced(name: &str) -> String {
    let apart = |letter: char| {
        letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_lowercase())
    };
    name.chars().flat_map(apart).collect::<String>().replace(['_', '-'], " ").trim().to_owned()
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_detail_loses_its_field_names_and_minor_units() {
        for (detail, plain) in [
            ("endTime must be later than startTime", "End time must be later than start time."),
            (
                "Court 3 is taken on 2027-07-06 18:00-19:00",
                "Court 3 is taken on Tue 6 Jul 18:00-19:00.",
            ),
            (
                "a member may send at most 5000 minor units a day (dailyTransferLimit)",
                "A member may send at most €50.00 a day.",
            ),
        ] {
            assert_eq!(sentence(detail, &Unit::of("EUR")), plain);
        }
    }
}
