//! What a file, or the member service, says about one member.

use std::ops::Deref;

use deuce_contracts::{
    Day, Email, MemberId, Money, Name,
    member::{Level, Plan, Role},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use super::line::ImportFault;

/// Longer than any valid value, so one that was cut off is still refused.
const LONGEST_TEXT: usize = 300;

macro_rules! details {
    ($($field:ident: $type:ty = $name:literal,)*) => {
        /// What is `None` is not known, and so changes nothing.
        #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
        pub struct Details {
            $(#[serde(rename = $name, skip_serializing_if = "Option::is_none")]
            pub $field: Option<$type>,)*
        }

        impl Details {
            /// Takes over what `wanted` says, and returns the part of it that was news.
            pub fn absorb(&mut self, mut wanted: Self) -> Self {
                $(wanted.$field.take_if(|new| Some(&*new) == self.$field.as_ref());
                if wanted.$field.is_some() {
                    self.$field.clone_from(&wanted.$field);
                })*
                wanted
            }

            pub fn fields(&self) -> impl Iterator<Item = &'static str> + use<> {
                [$(self.$field.as_ref().map(|_| $name),)*].into_iter().flatten()
            }
        }
    };
}

details! {
    external_id: Name = "externalId",
    member_number: Name = "memberNumber",
    name: Name = "name",
    email: Email = "email",
    birth_date: Day = "birthDate",
    level: Level = "level",
    answers: Box<[usize]> = "answers",
    plan: Plan = "plan",
    role: Role = "role",
    user_name: Box<str> = "userName",
    password: Box<str> = "password",
    favourites: Box<[MemberId]> = "favourites",
}

impl Details {
    /// Drops each text that differs from the member's `own` only by having been tidied.
    pub fn spare(&mut self, own: &Self) {
        fn spare<T: Deref<Target = str>>(text: &mut Option<T>, own: &Option<T>) {
            text.take_if(|text| own.as_deref().is_some_and(|own| tidy(own) == **text));
        }
        spare(&mut self.external_id, &own.external_id);
        spare(&mut self.member_number, &own.member_number);
        spare(&mut self.name, &own.name);
        spare(&mut self.email, &own.email);
        spare(&mut self.plan, &own.plan);
    }

    /// A field's text, to be quoted in the history. Never the password.
    pub fn quote(&self, field: &str) -> Option<String> {
        json!(self)[field].as_str().filter(|_| field != "password").map(String::from)
    }

    /// What the history calls this member.
    pub fn key(&self) -> Option<&str> {
        self.external_id.as_deref().or(self.member_number.as_deref())
    }
}

/// Without stray spaces and invisible signs, and with accents, apostrophes and hyphens in one form.
pub fn tidy(text: &str) -> String {
    let is_visible = |sign: &char| !"\u{feff}\u{200b}\u{200e}\u{200f}\u{ad}".contains(*sign);
    let as_typed = |sign| match sign {
        '‘' | '’' => '\'',
        '\u{2010}'..='\u{2013}' => '-',
        other => other,
    };
    let start = text.trim().chars().take(LONGEST_TEXT);
    let start: String = if text.is_ascii() {
        start.collect()
    } else {
        start.filter(is_visible).map(as_typed).nfc().collect()
    };
    Vec::from_iter(start.split_whitespace()).join(" ")
}

/// The part of a name that a row may hold alone, where the other's cell or column is missing.
#[derive(Clone, Copy)]
pub enum NamePart {
    First,
    Last,
}

impl NamePart {
    pub fn is_of(self, part: &str, whole: &str) -> bool {
        match self {
            Self::First => whole.strip_prefix(part).is_some_and(|rest| rest.starts_with(' ')),
            Self::Last => whole.strip_suffix(part).is_some_and(|rest| rest.ends_with(' ')),
        }
    }
}

/// One member in a file.
#[derive(Default)]
pub struct Entry {
    pub row: u32,
    /// From an export.
    pub member_id: Option<MemberId>,
    pub details: Details,
    pub lone_name: Option<NamePart>,
    pub balance: Option<Money>,
    /// The balance as the file spells it.
    pub written_balance: Option<Box<str>>,
    /// The first value that could not be read.
    pub fault: Option<Box<ImportFault>>,
}

impl Entry {
    /// The value, or else nothing and a note of the fault.
    pub fn checked<T>(
        &mut self,
        column: &str,
        value: impl ToString,
        read: Result<T, impl ToString>,
    ) -> Option<T> {
        let fault = |why: String| ImportFault::new("invalid_value", why).at(column, value);
        let read = read.map_err(|why| Box::new(fault(why.to_string())));
        read.map_err(|fault| self.fault = self.fault.take().or(Some(fault))).ok()
    }
}
