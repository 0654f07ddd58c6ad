//! A whole organisation, as its JSON or YAML document has it. What is left out stays as it is.

use std::collections::BTreeMap;

use deuce_contracts::{
    ClubId, Currency, Day, Money, Name, Note, TimeOfDay, Zone,
    member::{JoinPolicy, Level, Plan, Role},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::task::ImportSaga;

/// A field that nobody knows is a typing error, and is refused.
macro_rules! parts {
    ($($part:item)*) => {$(
        #[derive(Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $part
    )*};
}

parts! {
    pub struct ImportDocument {
        /// For editors that check a file against its schema.
        #[serde(rename = "$schema")]
        pub schema: Option<String>,
        /// A club in Deuce below which these clubs go.
        pub parent_id: Option<ClubId>,
        pub clubs: Vec<ImportClub>,
    }

    /// A club or a federation. It needs an `externalId` or a `clubId`.
    pub struct ImportClub {
        /// Unique among the clubs with the same parent.
        pub external_id: Option<Name>,
        /// A club that Deuce has already.
        pub club_id: Option<ClubId>,
        pub name: Name,
        /// For a new club, the parent's unless given.
        pub time_zone: Option<Zone>,
        /// For a new club, the parent's unless given. It cannot change.
        pub currency: Option<Currency>,
        pub join_policy: Option<JoinPolicy>,
        /// A credit, debit or opening balance above this needs a second manager.
        pub approval_above: Option<Money>,
        #[serde(default)]
        pub members: Vec<ImportMember>,
        pub products: Option<Box<ImportProducts>>,
        pub facilities: Option<Box<ImportFacilities>>,
        pub players: Option<Box<ImportPlayers>>,
        pub content: Option<Box<ImportContent>>,
        #[serde(default)]
        #[schema(no_recursion)]
        pub clubs: Vec<ImportClub>,
    }

    /// Elsewhere in the club, a member is named by their `externalId` or `memberNumber`.
    pub struct ImportMember {
        pub external_id: Option<String>,
        pub member_number: Option<String>,
        pub name: String,
        pub email: Option<String>,
        /// YYYY-MM-DD
        pub birth_date: Option<String>,
        pub role: Option<Role>,
        pub user_name: Option<String>,
        /// Set only for a member who has none.
        pub password: Option<String>,
        /// The members whom this one likes to play with.
        pub favourites: Option<Vec<Name>>,
    }

    pub struct ImportProducts {
        #[serde(default)]
        pub plans: Vec<ImportPlan>,
        pub daily_transfer_limit: Option<Money>,
        #[serde(default)]
        pub wallets: Vec<ImportWallet>,
    }

    pub struct ImportPlan {
        pub name: Plan,
        pub members: Vec<Name>,
    }

    pub struct ImportWallet {
        pub member: Name,
        /// Negative for a debt. It is booked once.
        pub opening_balance: Option<Money>,
        /// The last lines that led to the opening balance. They are part of it.
        #[serde(default)]
        pub entries: Vec<ImportPastEntry>,
        pub credit_line: Option<Money>,
    }

    pub struct ImportPastEntry {
        pub date: Day,
        pub amount: Money,
        pub note: Option<Note>,
    }

    pub struct ImportFacilities {
        pub rules: Option<ImportRules>,
        /// For each court here that has none of its own.
        pub opening_hours: Option<ImportOpeningHours>,
        #[serde(default)]
        pub holidays: Vec<ImportHoliday>,
        #[serde(default)]
        pub categories: Vec<ImportCategory>,
        #[serde(default)]
        pub courts: Vec<ImportCourt>,
        #[serde(default)]
        pub blocks: Vec<ImportBlock>,
        pub prices: Option<ImportPrices>,
    }

    pub struct ImportRules {
        pub slot_minutes: Option<u16>,
        pub min_duration_minutes: Option<u16>,
        pub max_duration_minutes: Option<u16>,
        pub advance_days: Option<u16>,
        pub cancel_deadline_hours: Option<u16>,
        pub max_active_bookings: Option<u16>,
    }

    pub struct ImportOpeningHours {
        pub opens: TimeOfDay,
        pub closes: TimeOfDay,
        /// The weekdays that differ.
        pub hours: Option<BTreeMap<ImportWeekday, ImportDayHours>>,
    }

    /// Null means closed all day.
    pub struct ImportDayHours(Option<ImportHours>);

    pub struct ImportHours {
        pub opens: TimeOfDay,
        pub closes: TimeOfDay,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub enum ImportWeekday { Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday }

    /// Closes every court, and cancels the bookings on those days.
    pub struct ImportHoliday {
        pub external_id: Name,
        pub title: Option<Name>,
        pub from: Day,
        pub to: Option<Day>,
    }

    pub struct ImportCategory {
        pub external_id: Name,
        pub name: Name,
        pub surface: Option<Name>,
        pub indoor: Option<bool>,
    }

    pub struct ImportCourt {
        pub external_id: Name,
        pub name: Name,
        /// A category's external id.
        pub category: Option<Name>,
        pub opening_hours: Option<ImportOpeningHours>,
        pub price_per_hour: Option<Money>,
        pub photo: Option<ImportFile>,
    }

    pub struct ImportBlock {
        pub external_id: Name,
        pub title: Option<Name>,
        /// Courts' external ids. An empty list, or none on a new block, means every court.
        pub courts: Option<Vec<Name>>,
        pub from: Day,
        pub to: Option<Day>,
        /// Makes it weekly.
        pub weekdays: Option<Vec<ImportWeekday>>,
        pub start_time: Option<TimeOfDay>,
        pub end_time: Option<TimeOfDay>,
    }

    pub struct ImportPrices {
        pub guest_fee: Option<Money>,
        /// Replaces the club's rates. The first that fits applies.
        pub rates: Option<Vec<ImportRate>>,
    }

    pub struct ImportRate {
        /// Courts' external ids. Every court, if empty.
        #[serde(default)]
        pub courts: Vec<Name>,
        /// A category's external id.
        pub category: Option<Name>,
        /// Every day, if empty.
        #[serde(default)]
        pub weekdays: Vec<ImportWeekday>,
        pub start_time: Option<TimeOfDay>,
        pub end_time: Option<TimeOfDay>,
        pub plan: Option<Plan>,
        pub price_per_hour: Money,
    }

    pub struct ImportPlayers {
        pub questionnaire: Option<ImportQuestionnaire>,
        #[serde(default)]
        pub levels: Vec<ImportLevel>,
    }

    pub struct ImportQuestionnaire {
        pub questions: Vec<ImportQuestion>,
    }

    pub struct ImportQuestion {
        pub text: Name,
        pub answers: Vec<ImportAnswer>,
    }

    pub struct ImportAnswer {
        pub text: Name,
        pub level: Level,
    }

    /// Has either `answers` or `level`.
    pub struct ImportLevel {
        pub member: Name,
        /// For each question, the index of the chosen answer, from 0.
        pub answers: Option<Vec<usize>>,
        pub level: Option<Level>,
    }

    pub struct ImportContent {
        #[serde(default)]
        pub tags: Vec<ImportTag>,
        #[serde(default)]
        pub news: Vec<ImportArticle>,
        #[serde(default)]
        pub documents: Vec<ImportArticle>,
    }

    pub struct ImportTag {
        pub external_id: Name,
        pub title: Name,
    }

    pub struct ImportArticle {
        pub external_id: Name,
        pub title: Name,
        /// Plain text.
        pub body: Option<String>,
        pub date: Option<Day>,
        /// Tags' external ids.
        pub tags: Option<Vec<Name>>,
        /// The document itself, or the thumbnail of news.
        pub file: Option<ImportFile>,
    }

    /// Has either `text` or `base64`.
    pub struct ImportFile {
        pub name: Name,
        pub text: Option<String>,
        pub base64: Option<String>,
    }
}

impl ImportClub {
    /// How many lines of history these sagas write about this club and those below it.
    pub fn size(&self, sagas: &[ImportSaga]) -> usize {
        let below = self.clubs.iter().map(|club| club.size(sagas));
        1 + sagas.iter().map(|saga| self.size_of(*saga)).chain(below).sum::<usize>()
    }

    pub fn size_of(&self, saga: ImportSaga) -> usize {
        fn one<T>(part: &Option<T>) -> usize {
            part.iter().len()
        }
        match saga {
            ImportSaga::Organisation => {
                let members = self.members.iter().map(|member| 1 + one(&member.favourites));
                one(&self.approval_above) + members.sum::<usize>()
            }
            ImportSaga::Products => self.products.as_ref().map_or(0, |it| {
                let on_plans: usize = it.plans.iter().map(|plan| plan.members.len()).sum();
                on_plans + one(&it.daily_transfer_limit) + it.wallets.len()
            }),
            ImportSaga::Facilities => self.facilities.as_ref().map_or(0, |it| {
                let lists =
                    it.holidays.len() + it.categories.len() + it.courts.len() + it.blocks.len();
                let photos: usize = it.courts.iter().map(|court| one(&court.photo)).sum();
                one(&it.rules) + lists + photos + one(&it.prices)
            }),
            ImportSaga::Players => {
                self.players.as_ref().map_or(0, |it| one(&it.questionnaire) + it.levels.len())
            }
            ImportSaga::Content => self
                .content
                .as_ref()
                .map_or(0, |it| it.tags.len() + it.news.len() + it.documents.len()),
        }
    }
}
