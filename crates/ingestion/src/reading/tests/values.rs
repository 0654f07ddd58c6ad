//! Dates, amounts and numbers, however they are spelled.

use super::*;

#[test]
fn a_date_is_read_in_any_spelling_that_leaves_no_doubt() {
    for date in [
        "1971-03-04",
        "1971/3/4",
        "19710304",
        "1971-03-04T00:00:00Z",
        "4.3.1971",
        "04.03.71",
        "04.03.1971 00:00",
        "4. März 1971",
        "March 4th, 1971",
        "04-Mar-71",
        "Thursday, 4 March 1971",
    ] {
        assert_eq!(rows(format!("name;dob\nA;{date}")), ["2: A|1971-03-04"], "{date}");
    }
    for date in ["1971", "40371", "31.02.1971", "03.25.1971", "soon"] {
        assert_eq!(rows(format!("name;dob\nA;{date}")), ["2: invalid_value in dob"], "{date}");
    }
}

#[test]
fn nobody_is_born_in_the_future_or_over_120_years_ago() {
    assert_eq!(rows("name;dob\nA;2.1.2027\nB;3.1.27"), ["2: A|2027-01-02", "3: B|1927-01-03"]);
    for (date, why) in [("3.1.2027", "in the future"), ("01.01.1900", "over 120 years")] {
        let fault = fault(format!("name;dob\nA;{date}"));
        assert_eq!((fault.column.as_deref(), fault.value.as_deref()), (Some("dob"), Some(date)));
        assert!(fault.detail.contains(why), "{}", fault.detail);
    }
}

#[test]
fn the_order_of_a_date_comes_from_its_column_or_from_the_caller() {
    assert_eq!(rows("name,dob\nA,03/04/1971\nB,11/25/1973")[0], "2: A|1971-03-04");
    assert_eq!(rows("name,dob\nA,03/04/1971\nB,25/11/1973")[0], "2: A|1971-04-03");
    let mixed = "name,dob\nA,03/04/1971\nB,25/11/1973\nC,11/25/1973";
    assert_eq!(refusal(mixed).code, "ambiguous_dates");
    assert_eq!(
        rows_with(mixed, json!({"dateOrder": "dayFirst"})),
        ["2: A|1971-04-03", "3: B|1973-11-25", "4: invalid_value in dob"]
    );
}

#[test]
fn an_amount_is_read_in_any_spelling_that_leaves_no_doubt() {
    for amount in [
        "-1234.5",
        "-1.234,50 €",
        "(1,234.50)",
        "1 234,50-",
        "EUR −1'234.50",
        "-€1,234.500",
        "-1.23450E+03",
        "-123450e-2",
        "-1,234500E3",
        "－１，２３４．５０",
    ] {
        assert_eq!(rows(format!("name;saldo\nA;{amount}")), ["2: A|-123450"], "{amount}");
    }
    for amount in [
        "$5",
        "5 CHF",
        "1.2.3",
        "0.125",
        "1e3",
        "1.23E+03",
        "1E-999",
        "12²",
        "NaN",
        "5 DR",
        "--5",
        "99999999999999",
    ] {
        assert_eq!(
            rows(format!("name;saldo\nA;{amount}")),
            ["2: invalid_value in saldo"],
            "{amount}"
        );
    }
}

#[test]
fn a_count_of_days_is_a_date_where_its_column_can_be_nothing_else() {
    assert_eq!(
        rows("name;dob\nA;25996\nB;40371\nC;1971"),
        ["2: A|1971-03-04", "3: B|2010-07-12", "4: invalid_value in dob"]
    );
}

#[test]
fn what_keyboards_and_word_processors_change_is_changed_back() {
    let file = "Ｎｒ;name;dob\n００７;O’Neill‑Weiß;１９７１／３／４\n8; \"Ben\";";
    assert_eq!(rows(file), ["2: 007|O'Neill-Weiß|1971-03-04", "3: 8|Ben"]);
}

#[test]
fn a_member_number_that_a_spreadsheet_rounded_is_refused() {
    assert_eq!(rows("nr;name\n1,23457E+11;A\n1E5;B"), ["2: invalid_value in nr", "3: 1E5|B"]);
}

#[test]
fn a_row_of_units_and_markdown_are_no_members() {
    for units in [";;-", "-;TT.MM.JJJJ;[€]", ";(yyyy-mm-dd);in EUR", ";;n/a"] {
        let file = format!("name;dob;saldo\n{units}\nA;;1");
        assert_eq!(rows(&file), ["3: A|100"], "{units}");
        assert_eq!(read_with(file, json!({})).unwrap().layout.skipped_rows, [2]);
    }
    assert_eq!(rows("```csv\nname,saldo\nA,1\n```"), ["3: A|100"]);
    assert_eq!(rows("| name | saldo |\n|---|---:|\n| A | 1 |"), ["3: A|100"]);
}

#[test]
fn a_column_in_another_unit_is_not_taken_for_the_clubs_currency() {
    assert_eq!(rows("name;Saldo (€)\nA;1"), ["2: A|100"]);
    for top in ["Balance (USD)", "Saldo CHF", "Balance [£]", "Saldo\n;Cent"] {
        assert_eq!(refusal(format!("name;{top}\nA;1")).code, "other_currency", "{top}");
    }
    let told = json!({"columns": r#"{"2": "balance"}"#});
    assert!(read_with("name;Saldo (Cent)\nA;1", told).is_err());
}

#[test]
fn a_lone_group_of_three_digits_is_asked_about() {
    assert_eq!(refusal("name;saldo\nA;1.250").code, "ambiguous_amounts");
    assert_eq!(rows("name;saldo\nA;1.250\nB;2,50")[0], "2: A|125000");
    assert_eq!(rows_with("name;saldo\nA;1.250", json!({"decimalMark": "point"})), ["2: A|125"]);
}
