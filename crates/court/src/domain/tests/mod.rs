mod agenda;
mod facility;
mod prices;
mod properties;
mod schedule;
mod waiting_list;

use std::sync::Arc;

use deuce_contracts::{BookingId, ClubId, CourtId, MemberId, Slot, court::Rules};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    availability::{Player, Terms, Wish},
    blocks::{CourtBlock, CourtBlockId},
    courts::Court,
    facility::Facility,
    schedule::{Order, Origin},
};

const CLUB: ClubId = ClubId::numbered(1);
/// 2027-03-01 09:00 in Berlin, a Monday.
const NOW: Timestamp = Timestamp::constant(1_803_888_000, 0);

fn from_json<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

fn member(number: u128) -> MemberId {
    MemberId::numbered(number)
}

fn id(number: u128) -> BookingId {
    BookingId::numbered(number)
}

/// `18:00-19:00` on Tuesday 2027-03-02, or a whole slot.
fn slot(text: &str) -> Slot {
    text.parse().or_else(|_| format!("2027-03-02 {text}").parse()).unwrap()
}

fn court(number: u128, price_per_hour: i64) -> Court {
    from_json(json!({
        "courtId": CourtId::numbered(number), "name": format!("Court {number}"),
        "opens": "00:00", "closes": "24:00", "pricePerHour": price_per_hour,
    }))
}

fn block(number: u128, details: Value) -> CourtBlock {
    CourtBlock { block_id: CourtBlockId::numbered(number), details: from_json(details) }
}

fn terms(courts: u128, price_per_hour: i64) -> Terms {
    let courts = (1..=courts).map(|number| court(number, price_per_hour)).collect();
    let facility = Arc::new(Facility { courts, ..Facility::default() });
    Terms { zone: "Europe/Berlin".parse().unwrap(), rules: Rules::default(), facility }
}

impl Terms {
    fn with(mut self, change: impl FnOnce(&mut Facility)) -> Self {
        change(Arc::make_mut(&mut self.facility));
        self
    }
}

fn wish(when: &str, players: &[u128]) -> Wish {
    let players = players.iter().map(|number| Player { member_id: member(*number), plan: None });
    Wish::new(slot(when), slot(when).minutes(), players.collect())
}

fn order(number: u128, terms: &Terms, wish: Wish) -> Order {
    let (booking_id, terms) = (id(number), terms.clone());
    Order { booking_id, club_id: CLUB, origin: Origin::Direct, wish, terms, objection: None }
}
