//! What a booking costs, and who pays it.

use deuce_contracts::{CourtId, Money, Slot, TimeOfDay, Zone, court::Share, member::Plan};
use deuce_kernel::Refusal;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    availability::{Player, Wish},
    courts::{Court, CourtCategoryId, Weekday},
    end_of_day, require, selects, start_of_day,
};

const MOST_RATES: usize = 500;
/// Low enough that no sum in this file can leave the range of `Money`.
const HIGHEST_PRICE: i64 = 1_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct PriceTable {
    /// Once for each guest, on top of the guest's part of the court.
    pub guest_fee: Money,
    /// For each minute, the first rate that fits and names the player's plan applies; or else the
    /// first that fits and names no plan; or else the court's own price.
    pub rates: Vec<CourtRate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CourtRate {
    /// Every court, if empty.
    #[serde(default)]
    pub court_ids: Vec<CourtId>,
    pub category_id: Option<CourtCategoryId>,
    /// Every day, if empty.
    #[serde(default)]
    pub weekdays: Vec<Weekday>,
    #[serde(default = "start_of_day")]
    pub start_time: TimeOfDay,
    #[serde(default = "end_of_day")]
    pub end_time: TimeOfDay,
    pub plan: Option<Plan>,
    /// For the whole court.
    pub price_per_hour: Money,
}

impl PriceTable {
    /// Everyone pays an equal part of the court at their own plan's price. The owner also pays for
    /// the guests, and the odd cents.
    pub fn shares(&self, court: &Court, slot: &Slot, zone: &Zone, wish: &Wish) -> Vec<Share> {
        let sixtieths = |plan| self.sixtieths(court, slot, zone, plan);
        let guests = i64::from(wish.guests);
        let divisor = 60 * (wish.players.len() as i64 + guests);

        let prices: Vec<_> = wish.players.iter().map(|it| sixtieths(it.plan.as_ref())).collect();
        let for_guests = if guests > 0 { guests * sixtieths(None) } else { 0 };
        let fee = (prices.iter().sum::<i64>() + for_guests + divisor / 2) / divisor;
        let mut amounts: Vec<_> = prices.iter().map(|price| price / divisor).collect();
        amounts[0] = fee - amounts[1..].iter().sum::<i64>() + guests * self.guest_fee.get();

        let owing = wish.players.iter().zip(amounts).filter(|(_, amount)| *amount > 0);
        let share = |(player, amount): (&Player, i64)| Share {
            member_id: player.member_id,
            amount: amount.try_into().expect("prices are limited"),
        };
        owing.map(share).collect()
    }

    pub fn check(&self) -> Result<(), Refusal> {
        check_price("guestFee", self.guest_fee)?;
        let few = self.rates.len() <= MOST_RATES;
        require(few, format_args!("rates must have at most {MOST_RATES} entries"))?;
        self.rates.iter().enumerate().try_for_each(|(index, rate)| {
            let ordered = rate.start_time < rate.end_time;
            require(ordered, format_args!("rates[{index}].endTime must be later than startTime"))?;
            check_price(&format!("rates[{index}].pricePerHour"), rate.price_per_hour)
        })
    }

    /// The whole court's price in sixtieths of a minor unit, so that nothing is rounded yet. It
    /// counts the minutes that really pass, which matters when the clocks change.
    fn sixtieths(&self, court: &Court, slot: &Slot, zone: &Zone, plan: Option<&Plan>) -> i64 {
        let fits = |rate: &&CourtRate| {
            selects(&rate.court_ids, court.court_id)
                && rate.category_id.is_none_or(|id| court.details.category_id == Some(id))
                && selects(&rate.weekdays, Weekday::of(slot.date))
                && (rate.plan.is_none() || rate.plan.as_ref() == plan)
        };
        let mut rates: Vec<_> = self.rates.iter().filter(fits).collect();
        rates.sort_by_key(|rate| rate.plan.is_none());

        let start = slot.starts_at(zone);
        let hourly_price = |minute| {
            let (_, time) = zone.wall_clock(start + SignedDuration::from_mins(minute));
            let rate = rates.iter().find(|rate| (rate.start_time..rate.end_time).contains(&time));
            rate.map_or(court.details.price_per_hour, |rate| rate.price_per_hour).get()
        };
        (0..slot.elapsed_minutes(zone)).map(hourly_price).sum()
    }
}

pub fn check_price(field: &str, price: Money) -> Result<(), Refusal> {
    let fits = (0..=HIGHEST_PRICE).contains(&price.get());
    require(fits, format_args!("{field} must be from 0 to {HIGHEST_PRICE}"))
}
