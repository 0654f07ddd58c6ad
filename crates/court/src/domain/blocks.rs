//! Times at which courts cannot be booked.

use std::collections::BTreeMap;

use deuce_contracts::{CourtId, Day, Name, Slot, TimeOfDay, ids};
use deuce_kernel::Refusal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{courts::Weekday, end_of_day, require, selects, start_of_day};

ids! { CourtBlockId, }

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtBlock {
    pub block_id: CourtBlockId,
    #[serde(flatten)]
    pub details: CourtBlockDetails,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtBlockDetails {
    #[serde(default)]
    pub kind: CourtBlockKind,
    /// Shown to members. It may name a person, so it is never part of an event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<Name>,
    /// Every court, if empty.
    #[serde(default)]
    pub court_ids: Vec<CourtId>,
    pub from: Day,
    /// The last day. Without it a weekly block never ends, and any other lasts one day.
    pub to: Option<Day>,
    /// Makes it weekly.
    #[serde(default)]
    pub weekdays: Vec<Weekday>,
    /// On each of its days; 00:00 unless given.
    #[serde(default = "start_of_day")]
    pub start_time: TimeOfDay,
    /// 24:00 unless given.
    #[serde(default = "end_of_day")]
    pub end_time: TimeOfDay,
    /// Its key in another system.
    pub external_id: Option<Name>,
    /// Refused, because a misspelt `courtIds` or `endTime` would close far more than was meant.
    /// `deny_unknown_fields` does not work on a type that is flattened into another.
    #[serde(flatten, skip_serializing)]
    #[schema(ignore)]
    unknown: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CourtBlockKind {
    /// Kept for training or a league. Bookings already made stay.
    #[default]
    Block,
    /// Nobody can play. Bookings are cancelled and refunded.
    Closure,
    /// A closure that is shown as a holiday.
    Holiday,
}

impl CourtBlockDetails {
    pub fn closes(&self) -> bool {
        self.kind != CourtBlockKind::Block
    }

    pub fn last_day(&self) -> Option<Day> {
        self.to.or(self.weekdays.is_empty().then_some(self.from))
    }

    pub fn on(&self, date: Day) -> Option<Slot> {
        let applies = self.from <= date
            && self.last_day().is_none_or(|last| date <= last)
            && selects(&self.weekdays, Weekday::of(date));
        applies.then_some(Slot { date, start_time: self.start_time, end_time: self.end_time })
    }

    pub fn covers(&self, court: CourtId, slot: &Slot) -> bool {
        self.on(slot.date).is_some_and(|own| own.overlaps(slot)) && selects(&self.court_ids, court)
    }

    pub fn check(&self) -> Result<(), Refusal> {
        if let Some(field) = self.unknown.keys().next() {
            return require(false, format_args!("unknown field `{field:.40}`"));
        }
        require(self.start_time < self.end_time, "endTime must be later than startTime")?;
        require(self.to.is_none_or(|to| self.from <= to), "to must not be before from")?;
        require(self.weekdays.len() <= 7, "weekdays must have at most 7 entries")
    }
}
