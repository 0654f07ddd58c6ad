use deuce_kernel::scenario::given;

use super::*;
use crate::domain::{
    facility::Command,
    rules::{Amend, Rulebook},
};

#[test]
fn saving_the_same_again_changes_nothing() {
    given::<Facility>(NOW, [Command::SaveCourt(court(1, 0))])
        .then(&["CourtAdded"])
        .when(Command::SaveCourt(court(1, 0)))
        .then(&[])
        .when(Command::SaveCourt(court(1, 900)))
        .then(&["CourtChanged"]);
}

#[test]
fn an_external_id_names_one_court() {
    let imported = |number| {
        let mut court = court(number, 0);
        court.details.external_id = Some("c-1".parse().unwrap());
        Command::SaveCourt(court)
    };
    given::<Facility>(NOW, [imported(1)]).when(imported(2)).then_refused("duplicate_external_id");
}

#[test]
fn values_that_make_no_sense_are_refused() {
    let elsewhere = json!({"from": "2027-03-02", "courtIds": [CourtId::numbered(9)]});
    for command in [
        Command::SaveCourt(court(1, -1)),
        Command::SaveBlock(block(1, elsewhere)),
        Command::SaveBlock(block(1, json!({"from": "2027-03-02", "to": "2027-03-01"}))),
        Command::SetPrices(from_json(json!({"rates": [{"endTime": "00:00", "pricePerHour": 1}]}))),
    ] {
        given::<Facility>(NOW, []).when(command).then_refused("invalid_value");
    }
}

#[test]
fn a_removed_courts_block_does_not_spread_to_the_others() {
    let its_block = block(1, json!({"from": "2027-03-02", "courtIds": [CourtId::numbered(1)]}));
    let history = [Command::SaveCourt(court(1, 0)), Command::SaveBlock(its_block)];
    let scenario = given::<Facility>(NOW, history).when(Command::RemoveCourt(CourtId::numbered(1)));
    assert_eq!(scenario.state.blocks, []);
}

#[test]
fn a_weekly_block_keeps_its_wall_clock_time_when_the_clocks_change() {
    let weekly = json!({"from": "2027-03-01", "weekdays": ["tuesday"], "startTime": "18:00"});
    let (block, zone) = (block(1, weekly).details, terms(0, 0).zone);
    let start = |date: &str| Some(block.on(date.parse().unwrap())?.starts_at(&zone).to_string());
    assert_eq!(start("2027-03-23").unwrap(), "2027-03-23T17:00:00Z");
    assert_eq!(start("2027-03-30").unwrap(), "2027-03-30T16:00:00Z");
    assert_eq!(start("2027-03-31"), None);
}

#[test]
fn rules_are_checked_together_with_those_that_stay() {
    let longest = |minutes| {
        Amend(CLUB, Box::new(move |old| Rules { max_duration_minutes: Some(minutes), ..old }))
    };
    given::<Rulebook>(NOW, [longest(30), longest(30)])
        .then(&[])
        .when(Amend(CLUB, Box::new(|old| Rules { slot_minutes: 60, ..old })))
        .then_refused("invalid_value");
}
