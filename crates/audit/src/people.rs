//! Where personal data is, and where it must not be.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use deuce_backends::Snapshot;
use deuce_contracts::member::{MemberEvent, MemberState};
use deuce_kernel::{Envelope, Event};
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use crate::{Promise::PersonalData, Records, Report, streams::decoded};

const PROFILES: &str = "profile/";
/// These name clubs, courts and the like, which may well be named after a member.
const NAMES_OF_THINGS: [&str; 2] = ["name", "courtName"];
/// A single word proves nothing: people are called May, or Court.
const WORDS_IN_A_NAME: std::ops::RangeInclusive<usize> = 2..=5;

#[derive(Default)]
pub struct People {
    members: HashMap<Uuid, Standing>,
    names: HashSet<String>,
}

enum Standing {
    Present { profile: Uuid, is_stored: bool },
    Erased { at: Timestamp },
}

impl People {
    /// Give it every event, each stream's in order, before asking about records.
    pub fn follow(&mut self, envelope: &Envelope) {
        let Some(event) = decoded::<MemberEvent>(envelope) else { return };
        let standing = match event.data().state {
            MemberState::Erased => Standing::Erased { at: envelope.time },
            _ => Standing::Present { profile: event.data().profile, is_stored: false },
        };
        self.members.insert(event.data().member_id.0, standing);
    }

    /// Whether a record is a profile that no event points to: its event is yet to come, or a
    /// later one has replaced or erased it.
    pub fn is_stray_profile(&self, key: &str) -> bool {
        profile_of(key).is_some_and(|(member, revision)| {
            !matches!(self.members.get(&member), Some(Standing::Present { profile, .. }) if *profile == revision)
        })
    }

    pub(crate) async fn learn_names(&mut self, snapshot: &Snapshot) -> Result<()> {
        let Some(store) = snapshot.get(MemberEvent::TOPIC.service) else { return Ok(()) };
        let mut profiles = Records::of(store, PROFILES);
        while let Some(page) = profiles.next_page().await? {
            for profile in page {
                let profile: Value = serde_json::from_slice(&profile.value).unwrap_or_default();
                self.names.extend(profile["name"].as_str().map(|name| words(name).join(" ")));
            }
        }
        Ok(())
    }

    /// The first field that holds personal data, and what kind.
    pub(crate) fn spot_in_event(&self, event: &Envelope) -> Result<Option<(String, &'static str)>> {
        let exempt = if event.is_about(MemberEvent::TOPIC) { &[][..] } else { &NAMES_OF_THINGS };
        let data: Value = serde_json::from_str(event.data.get())?;
        let mut fields = vec![("data", &data)];
        while let Some((field, value)) = fields.pop() {
            match value {
                Value::Object(inner) => fields.extend(inner.iter().map(|(name, it)| (&**name, it))),
                Value::Array(items) => fields.extend(items.iter().map(|item| (field, item))),
                Value::String(text) if !exempt.contains(&field) => {
                    if let Some(kind) = self.spot(text) {
                        return Ok(Some((field.to_owned(), kind)));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn spot(&self, text: &str) -> Option<&'static str> {
        let is_address = |word: &str| {
            word.split_once('@').is_some_and(|(mailbox, domain)| {
                !mailbox.is_empty() && domain.trim_end_matches('.').contains('.')
            })
        };
        let has_name = || {
            let words = words(text);
            let mut runs = WORDS_IN_A_NAME.flat_map(|length| words.windows(length));
            runs.any(|run| self.names.contains(&run.join(" ")))
        };
        if text.contains("$argon2") {
            Some("a password hash")
        } else if text.split_whitespace().any(is_address) {
            Some("an e-mail address")
        } else {
            (text.contains(' ') && has_name()).then_some("a member's name")
        }
    }

    /// A record is a member's if their id is a part of its key.
    pub(crate) fn check_record(
        &mut self,
        service: &str,
        key: &str,
        overdue_before: Timestamp,
        report: &mut Report,
    ) {
        // A snapshot holds no more than the events do.
        if key.starts_with("snapshot/") {
            return;
        }
        for member in key.split('/').filter_map(|part| part.parse().ok()) {
            match self.members.get_mut(&member) {
                Some(Standing::Erased { at }) if *at < overdue_before => {
                    let fault = format!("its member was erased at {at:.0}");
                    report.add(PersonalData, format!("{service} record {key}"), fault);
                }
                Some(Standing::Present { profile, is_stored }) => {
                    *is_stored |= profile_of(key) == Some((member, *profile));
                }
                _ => {}
            }
        }
    }

    /// Call it after every record has been checked.
    pub(crate) fn check_profiles(&self, report: &mut Report) {
        for (member, standing) in &self.members {
            if let Standing::Present { profile, is_stored: false } = standing {
                let place = format!("member record {PROFILES}{member}/{profile}");
                report.add(PersonalData, place, "it is missing, though the member is not erased");
            }
        }
    }
}

/// The member and the revision.
fn profile_of(key: &str) -> Option<(Uuid, Uuid)> {
    let (member, revision) = key.strip_prefix(PROFILES)?.split_once('/')?;
    Some((member.parse().ok()?, revision.parse().ok()?))
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
