//! The mails that let a member set a password, and the codes in them.

use deuce_contracts::{
    MemberId,
    mail::{AccessEvent, AccessMail, AccessPurpose},
};
use deuce_kernel::{Aggregate, Decision};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Anyone can ask for a reset, so without these limits anyone could flood a member's mailbox.
const PAUSE_BETWEEN_RESETS: SignedDuration = SignedDuration::from_mins(5);
const MOST_RESETS_A_DAY: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    /// Newest first.
    latest_resets: Vec<Timestamp>,
}

impl Aggregate for Access {
    type Id = MemberId;
    type Command = (MemberId, AccessPurpose);
    type Event = AccessEvent;

    fn decide(&self, command: &Self::Command, now: Timestamp) -> Decision<AccessEvent> {
        let (member_id, purpose) = *command;
        let within =
            |nth: usize, span| self.latest_resets.get(nth).is_some_and(|at| *at + span > now);
        let too_soon = within(0, PAUSE_BETWEEN_RESETS)
            || within(MOST_RESETS_A_DAY - 1, SignedDuration::from_hours(24));
        if purpose == AccessPurpose::Reset && too_soon {
            return Ok(vec![]);
        }
        Ok(vec![AccessEvent::AccessMailRequested(AccessMail { member_id, purpose, at: now })])
    }

    fn evolve(&mut self, event: &AccessEvent) {
        if event.data().purpose == AccessPurpose::Reset {
            self.latest_resets.insert(0, event.data().at);
            self.latest_resets.truncate(MOST_RESETS_A_DAY);
        }
    }
}

/// Crockford's base 32, which has no two signs that look alike.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// Sixty bits, as `7K2M-Q9XD-4TWB`.
pub fn printable_code(random: [u8; 12]) -> String {
    let signs = random.map(|byte| char::from(ALPHABET[usize::from(byte % 32)]));
    signs.chunks(4).map(String::from_iter).collect::<Vec<_>>().join("-")
}

/// The same for every way in which someone might type a code off paper.
pub fn canonical_code(typed: &str) -> String {
    let signs: String = typed.chars().filter(char::is_ascii_alphanumeric).collect();
    signs.to_ascii_uppercase().replace('O', "0").replace(['I', 'L'], "1")
}

#[cfg(test)]
mod tests {
    use AccessPurpose::{Invitation, Reset};
    use deuce_kernel::scenario::given;

    use super::*;

    const ADA: MemberId = MemberId::numbered(1);
    const MAILED: &[&str] = &["AccessMailRequested"];

    fn minute(number: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(number)
    }

    #[test]
    fn a_second_reset_within_five_minutes_sends_nothing_but_an_invitation_does() {
        let soon = given::<Access>(minute(0), [(ADA, Reset)]).at(minute(4));
        let soon = soon.when((ADA, Reset)).then(&[]).when((ADA, Invitation)).then(MAILED);
        soon.at(minute(5)).when((ADA, Reset)).then(MAILED);
    }

    #[test]
    fn a_member_gets_at_most_five_reset_mails_a_day() {
        let five = (0..5).fold(given::<Access>(minute(0), []), |access, hour| {
            access.at(minute(hour * 60)).when((ADA, Reset)).then(MAILED)
        });
        let sixth = five.at(minute(23 * 60)).when((ADA, Reset)).then(&[]);
        sixth.at(minute(24 * 60)).when((ADA, Reset)).then(MAILED);
    }

    #[test]
    fn a_code_can_be_typed_in_any_case_and_with_lookalike_letters() {
        let code = printable_code([0, 1, 33, 10, 11, 12, 13, 14, 15, 16, 17, 255]);
        assert_eq!(code, "011A-BCDE-FGHZ");
        assert_eq!(canonical_code(" oIla bcde–fghz\n"), canonical_code(&code));
    }
}
