use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn berlin() -> Zone {
    "Europe/Berlin".parse().unwrap()
}

fn slot(text: &str) -> Slot {
    text.parse().unwrap()
}

fn refusal(text: &str) -> Option<String> {
    let now = "2027-03-01T12:00:00Z".parse().unwrap();
    slot(text).check(30, &berlin(), now).err().map(|refusal| refusal.code.into_owned())
}

#[test]
fn midnight_is_a_valid_end() {
    assert_eq!(refusal("2027-07-06 22:00-24:00"), None);
    assert_eq!(slot("2027-07-06 22:00-24:00").elapsed_minutes(&berlin()), 120);
}

#[test]
fn the_nights_when_the_clocks_change_are_shorter_and_longer() {
    assert_eq!(slot("2027-03-28 01:00-04:00").elapsed_minutes(&berlin()), 120);
    assert_eq!(slot("2027-10-31 01:00-04:00").elapsed_minutes(&berlin()), 240);
}

#[test]
fn a_slot_that_cannot_be_played_is_refused_by_name() {
    assert_eq!(refusal("2027-03-28 02:30-04:00").unwrap(), "skipped_time");
    assert_eq!(refusal("2027-07-06 19:00-18:00").unwrap(), "reversed_times");
    assert_eq!(refusal("2027-07-06 18:00-18:00").unwrap(), "reversed_times");
    assert_eq!(refusal("2027-07-06 18:10-19:00").unwrap(), "off_grid");
    assert_eq!(refusal("2027-03-01 12:30-14:00").unwrap(), "in_the_past");
    assert_eq!(refusal("2027-03-01 13:00-14:00"), None);
}

#[test]
fn a_slot_ends_where_the_next_may_start() {
    let booked = slot("2027-07-06 09:00-10:00");
    assert!(!booked.overlaps(&slot("2027-07-06 10:00-11:00")));
    assert!(booked.overlaps(&slot("2027-07-06 09:30-10:30")));
    assert!(!booked.overlaps(&slot("2027-07-07 09:30-10:30")));
}

#[test]
fn only_the_contracts_spellings_are_read() {
    for bad in ["24:01", "9:00", "09:60", "+9:00", "09:00:00", ""] {
        assert!(bad.parse::<TimeOfDay>().is_err(), "{bad}");
    }
    for bad in ["2027-02-30", "20270706", "2027-07-06T10:00", "9999-01-01"] {
        assert!(bad.parse::<Day>().is_err(), "{bad}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn two_slots_overlap_when_they_share_a_minute(times in [0..=1440u16, 0..=1440, 0..=1440, 0..=1440]) {
        let date = "2027-07-06".parse().unwrap();
        let between = |a, b| Slot { date, start_time: TimeOfDay(a), end_time: TimeOfDay(b) };
        let share = (times[0]..times[1]).any(|minute| (times[2]..times[3]).contains(&minute));
        let (first, second) = (between(times[0], times[1]), between(times[2], times[3]));
        prop_assert_eq!(first.overlaps(&second), share);
        prop_assert_eq!(first.to_string().parse(), Ok(first));
    }
}
