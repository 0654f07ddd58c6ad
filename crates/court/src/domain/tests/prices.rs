use super::*;

/// Each player's share, in the order of `wish`.
pub fn shares(terms: &Terms, wish: &Wish) -> Vec<i64> {
    let facility = &terms.facility;
    let shares = facility.prices.shares(&facility.courts[0], &wish.within, &terms.zone, wish);
    let of = |id| shares.iter().find(|it| it.member_id == id).map_or(0, |it| it.amount.get());
    wish.member_ids().map(of).collect()
}

fn priced(table: Value) -> Terms {
    terms(1, 1200).with(|facility| facility.prices = from_json(table))
}

#[test]
fn the_fee_is_split_equally_and_the_owner_pays_the_odd_cents() {
    assert_eq!(shares(&terms(1, 1200), &wish("18:00-19:00", &[1, 2])), [600, 600]);
    assert_eq!(shares(&terms(1, 1001), &wish("18:00-19:00", &[1, 2, 3])), [335, 333, 333]);
}

#[test]
fn the_minutes_that_pass_are_charged() {
    for (when, minutes) in
        [("22:00-24:00", 120), ("2027-03-28 01:00-04:00", 120), ("2027-10-31 01:00-04:00", 240)]
    {
        assert_eq!(shares(&terms(1, 60), &wish(when, &[1])), [minutes], "{when}");
    }
}

#[test]
fn each_minute_has_the_price_of_its_court_weekday_and_time() {
    let terms = priced(json!({"rates": [
        {"courtIds": [CourtId::numbered(2)], "pricePerHour": 9900},
        {"weekdays": ["tuesday"], "startTime": "18:00", "pricePerHour": 2400},
    ]}));
    assert_eq!(shares(&terms, &wish("17:30-18:30", &[1])), [1800]);
    assert_eq!(shares(&terms, &wish("2027-03-03 17:30-18:30", &[1])), [1200]);
}

#[test]
fn a_plan_changes_only_that_players_share() {
    let terms = priced(json!({"rates": [
        {"pricePerHour": 2000},
        {"plan": "Junior", "pricePerHour": 500},
    ]}));
    let mut wish = wish("18:00-19:00", &[1, 2]);
    wish.players[1].plan = Some("junior".parse().unwrap());
    assert_eq!(shares(&terms, &wish), [1000, 250]);
}

#[test]
fn the_owner_pays_each_guests_part_and_the_guest_fee() {
    let wish = Wish { guests: 2, ..wish("18:00-19:00", &[1, 2]) };
    assert_eq!(shares(&priced(json!({"guestFee": 500})), &wish), [3 * 300 + 2 * 500, 300]);
}
