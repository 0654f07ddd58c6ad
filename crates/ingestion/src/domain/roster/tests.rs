use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// "number|name|birth date|e-mail"
fn details(row: &str) -> Details {
    let cell = |at| row.split('|').nth(at).unwrap_or_default();
    Details {
        member_number: cell(0).parse().ok(),
        name: cell(1).parse().ok(),
        birth_date: cell(2).parse().ok(),
        email: cell(3).parse().ok(),
        ..Details::default()
    }
}

fn place_all(roster: &mut Roster, rows: &[&str]) -> Vec<Result<Placed, ImportFault>> {
    let place = |(row, text)| {
        let new_id = MemberId::numbered(roster.members.len() as u128);
        roster.place(Entry { row, details: details(text), ..Entry::default() }, new_id)
    };
    (1..).zip(rows.iter().copied()).map(place).collect()
}

fn stored(roster: Roster) -> Roster {
    let members = roster.members.into_iter().map(|it| Known { row: None, is_new: false, ..it });
    Roster::new(members.collect())
}

/// For each row: "new", its member's place and changes, or the fault's code.
fn outcomes(members: &[&str], rows: &[&str]) -> Vec<String> {
    let mut roster = Roster::default();
    assert!(place_all(&mut roster, members).iter().all(Result::is_ok));
    let describe = |placed: Result<Placed, ImportFault>| match placed {
        Ok(Placed { is_new: true, .. }) => "new".to_owned(),
        Ok(it) => {
            it.news.fields().fold(it.member_id.0.as_u128().to_string(), |all, it| all + " " + it)
        }
        Err(fault) => fault.code,
    };
    place_all(&mut stored(roster), rows).into_iter().map(describe).collect()
}

#[test]
fn a_number_finds_its_member_whatever_else_changed() {
    assert_eq!(outcomes(&["7|Ada|1971-03-04"], &["7|Ada Lovelace"]), ["0 name"]);
}

#[test]
fn a_number_does_not_turn_a_member_into_someone_else() {
    assert_eq!(outcomes(&["1|Ada|1971-03-04"], &["1|Ben|1990-06-05"]), ["already_taken"]);
}

#[test]
fn a_number_that_lost_its_zeros_needs_the_name_too() {
    assert_eq!(outcomes(&["007|Ada", "008|Ben"], &["7|Ada", "8|Cy"]), ["0", "new"]);
}

#[test]
fn without_a_number_the_name_needs_a_birth_date_or_an_address() {
    let members = ["1|Jörg Weiß|1971-03-04", "|Ben||ben@example.org"];
    let rows = ["|JÖRG WEISS|1971-03-04", "2|Ben||Ben@Example.org", "|Ben||other@example.org"];
    assert_eq!(outcomes(&members, &rows), ["0 name", "1 memberNumber", "new"]);
}

#[test]
fn people_who_share_an_address_stay_apart() {
    let rows = ["|Anke||w@example.org", "|Jörg|2001-01-01|w@example.org", "2|Jörg||w@example.org"];
    assert_eq!(outcomes(&["1|Jörg|1971-03-04|w@example.org"], &rows[..2]), ["new", "new"]);
    assert_eq!(outcomes(&["1|Jörg|1971-03-04|w@example.org"], &rows[2..]), ["new"]);
}

#[test]
fn a_second_row_about_one_member_is_refused() {
    let rows = ["1|Ada", "1|Ben", "|Cy|1990-01-01", "|Cy|1990-01-01|cy@example.org"];
    assert_eq!(outcomes(&[], &rows), ["new", "duplicate_row", "new", "duplicate_row"]);
}

#[test]
fn a_name_alone_is_never_guessed_at() {
    let members = ["|Ada|1971-03-04", "|Ben", "|Cy"];
    let rows = ["|Ada", "|Ben|1980-01-01", "|Cy"];
    assert_eq!(outcomes(&members, &rows), ["ambiguous_member", "ambiguous_member", "2"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_second_run_adds_nobody_and_changes_nothing(
        picks in prop::collection::vec((0..4usize, 0..2usize, 0..3usize, 0..3usize), 0..8)
    ) {
        let rows = Vec::from_iter(picks.iter().map(|&(number, name, birth, email)| {
            let birth = ["", "1971-03-04", "2001-01-01"][birth];
            let email = ["", "a@example.org", "b@example.org"][email];
            [["", "1", "01", "2"][number], ["Ada", "Ben"][name], birth, email].join("|")
        }));
        let rows = Vec::from_iter(rows.iter().map(String::as_str));
        let mut roster = Roster::default();
        place_all(&mut roster, &rows);
        for placed in place_all(&mut stored(roster), &rows).into_iter().flatten() {
            prop_assert!(!placed.is_new && placed.news == Details::default(), "{rows:?}");
        }
    }
}
