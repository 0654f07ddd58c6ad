//! Decides which member of a club each row of a file is about.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, Hash, RandomState},
};

use deuce_contracts::{Day, MemberId, Name};
use serde::Deserialize;

use super::{
    line::ImportFault,
    person::{Details, Entry, tidy},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Known {
    pub member_id: MemberId,
    has_password: bool,
    #[serde(flatten)]
    pub details: Details,
    /// The row that is about this member.
    #[serde(skip)]
    row: Option<u32>,
    /// The member service has not heard of them.
    #[serde(skip)]
    pub is_new: bool,
}

/// What a row comes to.
pub struct Placed {
    pub member_id: MemberId,
    pub is_new: bool,
    /// Everything for a new member, and otherwise what differs.
    pub news: Details,
}

/// Names are folded. Members without a number are filed apart, so a row with a number never has
/// to look through its numbered namesakes.
#[derive(Hash)]
enum Key<'a> {
    Id(MemberId),
    External(&'a str),
    /// Without leading zeros, which spreadsheets drop.
    Number(&'a str),
    Named {
        name: &'a str,
        numbered: bool,
        with: With<'a>,
    },
}

#[derive(Clone, Copy, Hash)]
enum With<'a> {
    Anything,
    Nothing,
    Birth(Day),
    Email(&'a str),
}

#[derive(Default)]
pub struct Roster {
    members: Vec<Known>,
    /// Each key as a hash of 96 bits, at a fraction of its size, with its member's place.
    filed: BTreeSet<(u64, u32, u32)>,
    /// The first row with each number, even if that row failed.
    numbered_rows: HashMap<(u64, u32), u32>,
    hashers: (RandomState, RandomState),
}

impl Roster {
    pub fn new(members: Vec<Known>) -> Self {
        let mut roster = Self { members, ..Self::default() };
        (0..roster.members.len()).for_each(|at| roster.file(at));
        roster
    }

    /// Finds the row's member, or adds one as `new_id`. Each member takes only one row.
    pub fn place(&mut self, entry: Entry, new_id: MemberId) -> Result<Placed, ImportFault> {
        if let Some(fault) = entry.fault {
            return Err(*fault);
        }
        if let Some(number) = &entry.details.member_number
            && let Some(row) =
                self.numbered_rows.insert(self.hash(&Key::Number(unpadded(number))), entry.row)
        {
            return Err(duplicate_of(row, &entry.details));
        }
        let at = match self.find(&entry)? {
            Some(at) => at,
            None if entry.details.name.is_none() => {
                return Err(
                    ImportFault::new("missing_name", "a new member needs a name").at("name", "")
                );
            }
            None => {
                let details = Details::default();
                let (has_password, row, is_new) = (false, None, true);
                self.members.push(Known { member_id: new_id, has_password, details, row, is_new });
                self.members.len() - 1
            }
        };
        let (member, mut wanted) = (&mut self.members[at], entry.details);
        if let Some(row) = member.row {
            return Err(duplicate_of(row, &wanted));
        }
        member.row = Some(entry.row);
        let own_number = member.details.member_number.as_ref().map(unpadded);
        wanted.member_number.take_if(|number| Some(unpadded(number)) == own_number);
        wanted.password.take_if(|_| member.has_password);
        if let (Some(part), Some(own)) = (entry.lone_name, &member.details.name) {
            wanted.name.take_if(|name| part.is_of(&folded(name), &folded(own)));
        }
        wanted.spare(&member.details);
        let news = member.details.absorb(wanted);
        let placed = Placed { member_id: member.member_id, is_new: member.is_new, news };
        if placed.news != Details::default() {
            self.file(at);
        }
        Ok(placed)
    }

    /// The member whom a document means by an external id, or else by a member number.
    pub fn named(&mut self, key: &Name) -> Option<&mut Known> {
        let numbered = self.under(Key::Number(unpadded(key)));
        let numbered = numbered.filter(|(_, it)| it.details.member_number.as_ref() == Some(key));
        let (at, _) = self.under(Key::External(key)).chain(numbered).next()?;
        Some(&mut self.members[at])
    }

    fn find(
        &self,
        Entry { member_id, details: row, .. }: &Entry,
    ) -> Result<Option<usize>, ImportFault> {
        let by_id =
            member_id.map(Key::Id).into_iter().chain(row.external_id.as_deref().map(Key::External));
        if let Some((at, _)) = by_id.flat_map(|key| self.under(key)).next() {
            return Ok(Some(at));
        }
        let name = row.name.as_ref().map(folded);
        if let Some(number) = &row.member_number {
            let alike = || self.under(Key::Number(unpadded(number)));
            let exact = alike().find(|(_, it)| it.details.member_number.as_ref() == Some(number));
            let namesake = || {
                alike()
                    .filter(|(_, it)| it.row.is_none())
                    .find(|(_, it)| name.is_none() || it.details.name.as_ref().map(folded) == name)
            };
            match exact.or_else(namesake) {
                Some((_, it)) if differ(&it.details.external_id, &row.external_id) => {
                    let detail = "a member with another external id has this number";
                    return Err(
                        ImportFault::new("already_taken", detail).at("memberNumber", number)
                    );
                }
                // Such a number is usually a row counter, and the list has been sorted anew.
                Some((_, it))
                    if it.row.is_none()
                        && differ(&it.details.birth_date, &row.birth_date)
                        && differ(&it.details.name.as_ref().map(folded), &name) =>
                {
                    let detail = "a member with another name and birth date has this number";
                    return Err(
                        ImportFault::new("already_taken", detail).at("memberNumber", number)
                    );
                }
                Some((at, _)) => return Ok(Some(at)),
                None => {}
            }
        }
        name.map_or(Ok(None), |name| self.find_by_name(&name, row))
    }

    fn find_by_name(&self, name: &str, row: &Details) -> Result<Option<usize>, ImportFault> {
        let shelves: &[bool] = if row.member_number.is_some() { &[false] } else { &[false, true] };
        let candidates = |with| {
            let all = shelves
                .iter()
                .flat_map(move |&numbered| self.under(Key::Named { name, numbered, with }));
            all.filter(|(_, Known { details: it, .. })| {
                !differ(&it.birth_date, &row.birth_date)
                    && !differ(&it.external_id, &row.external_id)
                    && !differ(&it.member_number, &row.member_number)
            })
        };
        let ask = |detail: &str| {
            let name = row.name.as_deref().unwrap_or_default();
            Err(ImportFault::new("ambiguous_member", detail).at("name", name))
        };
        for with in marks(row) {
            let mut found = candidates(with).map(|(at, _)| at);
            match (found.next(), found.next()) {
                (Some(at), None) => return Ok(Some(at)),
                (Some(_), Some(_)) => {
                    return ask("several members fit this row; give it the member number");
                }
                _ => {}
            }
        }
        let has_only_a_name =
            row.key().is_none() && row.birth_date.is_none() && row.email.is_none();
        if has_only_a_name && candidates(With::Anything).next().is_some() {
            return ask(
                "a member has this name; add a member number, birth date or e-mail address to say who is meant",
            );
        }
        let is_blank = |it: &Known| it.row.is_none() && it.details.key().is_none();
        if candidates(With::Nothing).take(1).any(|(_, it)| is_blank(it)) {
            return ask(
                "a member has this name and nothing else to compare; first give them their member number, birth date or e-mail address",
            );
        }
        Ok(None)
    }

    /// Earlier keys stay, so that a second row with a member's former details is a duplicate.
    fn file(&mut self, at: usize) {
        let Known { member_id, details, .. } = &self.members[at];
        let name = details.name.as_ref().map(folded).unwrap_or_default();
        let numbered = details.member_number.is_some();
        let named = marks(details).chain([With::Anything]).map(|with| Key::Named {
            name: &name,
            numbered,
            with,
        });
        let keys = named
            .chain([Key::Id(*member_id)])
            .chain(details.external_id.as_deref().map(Key::External))
            .chain(details.member_number.as_ref().map(|number| Key::Number(unpadded(number))));
        let filed = Vec::from_iter(keys.map(|key| self.hash(&key)));
        self.filed.extend(filed.into_iter().map(|(high, low)| (high, low, at as u32)));
    }

    fn under(&self, key: Key) -> impl Iterator<Item = (usize, &Known)> + use<'_> {
        let (high, low) = self.hash(&key);
        let shelf = self.filed.range((high, low, 0)..=(high, low, u32::MAX));
        shelf.map(|&(.., at)| (at as usize, &self.members[at as usize]))
    }

    fn hash(&self, key: &Key) -> (u64, u32) {
        (self.hashers.0.hash_one(key), self.hashers.1.hash_one(key) as u32)
    }
}

fn duplicate_of(row: u32, details: &Details) -> ImportFault {
    let detail =
        format!("row {row} is about the same member; remove one, or give each their own number");
    let fault = ImportFault::new("duplicate_row", detail);
    match &details.member_number {
        Some(number) => fault.at("memberNumber", number),
        None => fault.at("name", details.name.as_deref().unwrap_or_default()),
    }
}

/// What tells namesakes apart, the surest first.
fn marks(details: &Details) -> impl Iterator<Item = With<'_>> {
    let (birth, email) =
        (details.birth_date.map(With::Birth), details.email.as_deref().map(With::Email));
    let nothing = (birth.is_none() && email.is_none()).then_some(With::Nothing);
    [birth, email, nothing].into_iter().flatten()
}

fn differ<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

fn unpadded(number: &Name) -> &str {
    number.trim_start_matches('0')
}

/// Upper case, because that makes "Weiß" and "WEISS" the same.
fn folded(name: &Name) -> String {
    tidy(name).to_uppercase()
}

#[cfg(test)]
mod tests;
