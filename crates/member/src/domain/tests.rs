use deuce_contracts::{
    ClubId, MemberId,
    member::{Club, JoinPolicy, Member, MemberState, Role},
};
use deuce_kernel::scenario::{Scenario, given};
use jiff::Timestamp;
use proptest::{prelude::*, test_runner::RngSeed};
use uuid::Uuid;

use super::{MemberCommand::*, *};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const ADA: MemberId = MemberId::numbered(1);

fn registered(state: MemberState) -> Scenario<Membership> {
    let member = Member {
        member_id: ADA,
        club_id: Some(ClubId::numbered(1)),
        role: Role::Member,
        state,
        level: None,
        plan: None,
        favourites: vec![],
        profile: Uuid::from_u128(1),
    };
    given(NOW, [Register(member)])
}

fn club_below(ancestors: u128) -> Club {
    Club {
        club_id: ClubId::numbered(99),
        name: "TC Example".parse().unwrap(),
        ancestors: (0..ancestors).map(ClubId::numbered).collect(),
        time_zone: "Europe/Berlin".parse().unwrap(),
        currency: "EUR".parse().unwrap(),
        join_policy: JoinPolicy::Approval,
        locked: false,
    }
}

#[test]
fn a_registration_is_approved_once() {
    registered(MemberState::Pending)
        .when(Approve)
        .then(&["MemberApproved"])
        .when(Approve)
        .then(&[]);
}

#[test]
fn approval_lifts_no_lock_and_unlocking_approves_nobody() {
    registered(MemberState::Active)
        .when(Lock)
        .then(&["MemberLocked"])
        .when(Approve)
        .then_refused("wrong_state");
    registered(MemberState::Pending).when(Unlock).then_refused("wrong_state");
}

#[test]
fn a_change_that_changes_nothing_is_no_event() {
    let to = |role| Change(MemberChanges { role: Some(role), ..MemberChanges::default() });
    registered(MemberState::Active)
        .when(to(Role::Member))
        .then(&[])
        .when(to(Role::Manager))
        .then(&["MemberChanged"]);
}

#[test]
fn of_two_edits_of_one_profile_the_second_loses() {
    let edit = |result| {
        let profile = Some((Uuid::from_u128(1), Uuid::from_u128(result)));
        Change(MemberChanges { profile, ..MemberChanges::default() })
    };
    registered(MemberState::Active)
        .when(edit(2))
        .then(&["MemberChanged"])
        .when(edit(3))
        .then_refused("lost_race");
}

#[test]
fn nobody_is_their_own_favourite() {
    let changes = MemberChanges { favourites: Some(vec![ADA]), ..MemberChanges::default() };
    registered(MemberState::Active).when(Change(changes)).then_refused("invalid_value");
}

#[test]
fn a_club_is_locked_once() {
    let club = given::<ClubState>(NOW, [ClubCommand::Found(club_below(0))]);
    club.when(ClubCommand::Lock).then(&["ClubLocked"]).when(ClubCommand::Lock).then(&[]);
}

#[test]
fn clubs_nest_eight_deep() {
    given::<ClubState>(NOW, []).when(ClubCommand::Found(club_below(7))).then(&["ClubFounded"]);
    given::<ClubState>(NOW, []).when(ClubCommand::Found(club_below(8))).then_refused("too_deep");
}

#[test]
fn a_level_is_the_mean_of_the_answers() {
    let questionnaire = Questionnaire::default();
    assert_eq!(questionnaire.level(&[1, 1, 1]).unwrap().tenths(), 33);
    assert!(questionnaire.level(&[1, 1]).unwrap_err().detail.contains("expected 3"));
    assert!(questionnaire.level(&[1, 4, 1]).unwrap_err().detail.starts_with("answers[1]"));
}

#[test]
fn nobody_is_born_in_the_future_or_over_120_years_ago() {
    let now = "2027-01-02T12:00:00Z".parse().unwrap();
    let check = |date: &str| check_birth_date(Some(date.parse().unwrap()), now);
    // At that moment it is the third in Auckland.
    assert!(check("2027-01-03").is_ok() && check("1907-01-03").is_ok());
    assert!(check("2027-01-04").unwrap_err().detail.contains("future"));
    assert!(check("1900-01-01").unwrap_err().detail.contains("120 years"));
}

#[test]
fn an_address_is_compared_without_case_or_spaces() {
    assert_eq!(" Ann@Example.Org ".parse::<Email>(), "ann@example.org".parse());
    for bad in ["ann", "ann@", "@example.org", "a b@example.org", "a@b@c", "a@b.org\r\nBcc: c"] {
        assert!(bad.parse::<Email>().is_err(), "{bad}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn nothing_brings_an_erased_member_back(steps in prop::collection::vec(0..4usize, 0..12)) {
        let mut scenario = registered(MemberState::Pending);
        let mut erased = false;
        for step in steps {
            scenario = scenario.when([Approve, Lock, Unlock, Erase].into_iter().nth(step).unwrap());
            erased |= step == 3;
            prop_assert_eq!(scenario.state.member().is_err(), erased);
        }
    }
}
