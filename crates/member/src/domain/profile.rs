use deuce_contracts::{Day, Email, MemberId, Name, checked_text};
use deuce_kernel::Refusal;
use jiff::{Timestamp, tz::Offset};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A member's personal data. Not `Debug`, so that it cannot slip into a log.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub name: Name,
    /// A family may share one, so it identifies nobody.
    pub email: Option<Email>,
    pub user_name: Option<UserName>,
    pub member_number: Option<Name>,
    /// The member's key in another system.
    pub external_id: Option<Name>,
    pub birth_date: Option<Day>,
    /// To the questionnaire as it was then: the index of one answer for each question.
    pub answers: Option<Vec<usize>>,
    pub password_hash: Option<String>,
    pub since: Timestamp,
}

impl Profile {
    pub fn new(name: Name, since: Timestamp) -> Self {
        Self {
            name,
            email: None,
            user_name: None,
            member_number: None,
            external_id: None,
            birth_date: None,
            answers: None,
            password_hash: None,
            since,
        }
    }

    /// Whoever has a password gets a user name, since their address may be shared or missing.
    pub fn able_to_sign_in(mut self, member: MemberId) -> Self {
        if self.password_hash.is_some() && self.user_name.is_none() {
            let first_name = self.name.to_lowercase();
            let letters = first_name.chars().take_while(|letter| letter.is_alphanumeric()).take(20);
            let suffix = member.0.as_u128() as u32;
            self.user_name =
                Some(UserName(format!("{}-{suffix:08x}", letters.collect::<String>())));
        }
        self
    }
}

pub fn check_birth_date(date: Option<Day>, now: Timestamp) -> Result<(), Refusal> {
    // In the zone that is furthest ahead, so that no club's today is refused.
    let today = Day(Offset::constant(14).to_datetime(now).date());
    let checked = date.map(|date| date.as_birth_date(today)).transpose();
    checked.map(drop).map_err(|why| Refusal::invalid("invalid_value", format!("birthDate: {why}")))
}

checked_text!(
    UserName,
    "a user name of 3 to 40 letters, digits, dots, dashes or underscores",
    example = "ada",
    |text| {
        let name = text.trim().to_lowercase();
        let is_plain = name.chars().all(|sign| sign.is_alphanumeric() || "._-".contains(sign));
        (is_plain && (3..=40).contains(&name.chars().count())).then_some(name)
    }
);

/// 8 to 256 characters.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, format = Password)]
pub struct Password(String);

impl TryFrom<String> for Password {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let fits = (8..=256).contains(&text.chars().count());
        fits.then_some(Self(text)).ok_or("expected a password of 8 to 256 characters")
    }
}

impl AsRef<[u8]> for Password {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}
