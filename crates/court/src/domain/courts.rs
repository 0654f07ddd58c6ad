//! Courts, their opening hours and their categories.

use std::collections::BTreeMap;

use deuce_contracts::{CourtId, Day, Money, Name, Slot, TimeOfDay, ids};
use deuce_kernel::Refusal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{prices::check_price, require};

ids! { CourtCategoryId, }

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Court {
    pub court_id: CourtId,
    #[serde(flatten)]
    pub details: CourtDetails,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtDetails {
    pub name: Name,
    pub opens: TimeOfDay,
    pub closes: TimeOfDay,
    /// The weekdays that differ from `opens` and `closes`.
    #[serde(default)]
    pub hours: BTreeMap<Weekday, WeekdayHours>,
    /// For the whole court, wherever the price table has no rate.
    #[serde(default)]
    pub price_per_hour: Money,
    pub category_id: Option<CourtCategoryId>,
    /// Its key in another system.
    pub external_id: Option<Name>,
}

/// Null means closed all day.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WeekdayHours(Option<OpeningHours>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpeningHours {
    pub opens: TimeOfDay,
    pub closes: TimeOfDay,
}

impl CourtDetails {
    /// When it is open on that date, blocks and holidays aside.
    pub fn open_on(&self, date: Day) -> Option<Slot> {
        let hours = self.hours.get(&Weekday::of(date)).map_or(Some(self.usual()), |own| own.0)?;
        Some(Slot { date, start_time: hours.opens, end_time: hours.closes })
    }

    pub fn check(&self) -> Result<(), Refusal> {
        for hours in self.hours.values().filter_map(|own| own.0).chain([self.usual()]) {
            require(hours.opens < hours.closes, "closes must be later than opens")?;
        }
        check_price("pricePerHour", self.price_per_hour)
    }

    fn usual(&self) -> OpeningHours {
        OpeningHours { opens: self.opens, closes: self.closes }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtCategory {
    pub category_id: CourtCategoryId,
    #[serde(flatten)]
    pub details: CourtCategoryDetails,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtCategoryDetails {
    pub name: Name,
    pub surface: Option<Name>,
    #[serde(default)]
    pub indoor: bool,
    /// Its key in another system.
    pub external_id: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weekday {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

impl Weekday {
    pub fn of(date: Day) -> Self {
        use Weekday::*;
        [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
            [date.0.weekday().to_monday_zero_offset() as usize]
    }
}
