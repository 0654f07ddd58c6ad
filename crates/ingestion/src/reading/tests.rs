mod values;

use std::io::{Cursor, Write};

use deuce_contracts::MemberId;
use deuce_kernel::Refusal;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::domain::{line::ImportFault, roster::Roster};

fn read_with(file: impl AsRef<[u8]>, options: Value) -> Result<MemberList, Refusal> {
    let (currency, today) = ("EUR".parse().unwrap(), "2027-01-02".parse().unwrap());
    read_list(file.as_ref(), &serde_json::from_value(options).unwrap(), &currency, today)?.settled()
}

/// Each row as "row: values", or "row: fault in column".
fn rows_with(file: impl AsRef<[u8]>, options: Value) -> Vec<String> {
    let entries = read_with(file, options).unwrap().entries.into_iter();
    let rows = entries.map(|entry| match entry.fault {
        Some(fault) => {
            format!("{}: {} in {}", entry.row, fault.code, fault.column.unwrap_or_default())
        }
        None => {
            let it = json!(entry.details);
            let cells = ["memberNumber", "name", "birthDate"]
                .map(|field| it[field].as_str().map(String::from));
            let cells = cells.into_iter().chain([entry.balance.map(|it| it.get().to_string())]);
            format!("{}: {}", entry.row, Vec::from_iter(cells.flatten()).join("|"))
        }
    });
    rows.collect()
}

fn rows(file: impl AsRef<[u8]>) -> Vec<String> {
    rows_with(file, json!({}))
}

fn refusal(file: impl AsRef<[u8]>) -> Refusal {
    read_with(file, json!({})).err().expect("the file should be refused")
}

/// Of the first row.
fn fault(file: impl AsRef<[u8]>) -> ImportFault {
    *read_with(file, json!({})).unwrap().entries.remove(0).fault.expect("the row should fail")
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(vec![]));
    for (name, content) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().compression_level(Some(2)))
            .unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// One sheet, with cells as (reference, text).
fn xlsx(cells: &[(&str, &str)]) -> Vec<u8> {
    let cell = |(at, text): &(&str, &str)| {
        format!(r#"<row><c r="{at}" t="inlineStr"><is><t>{text}</t></is></c></row>"#)
    };
    let sheet = format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        String::from_iter(cells.iter().map(cell))
    );
    let relation = |kind, target| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(
            r#"<Relationships><Relationship Id="r" Type="{kind}" Target="{target}"/></Relationships>"#
        )
    };
    zipped(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="A" r:id="r"/></sheets></workbook>"#),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/a.xml")),
        ("xl/worksheets/a.xml", &sheet),
    ])
}

/// Sheets whose first row holds the headings Name, Geburtsdatum and Saldo.
fn ods(sheets: &[(&str, &str)]) -> Vec<u8> {
    let headings = ["Name", "Geburtsdatum", "Saldo"].map(ods_text).concat();
    let sheet = |(name, rows): &(&str, &str)| {
        format!(
            r#"<table:table table:name="{name}"><table:table-row>{headings}</table:table-row>{rows}</table:table>"#
        )
    };
    zipped(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        (
            "content.xml",
            &format!(
                "<office:spreadsheet>{}</office:spreadsheet>",
                String::from_iter(sheets.iter().map(sheet))
            ),
        ),
    ])
}

fn ods_text(text: &str) -> String {
    format!(
        r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
    )
}

fn ods_rows(count: u32, cells: &str) -> String {
    format!(r#"<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>"#)
}

#[test]
fn titles_gaps_totals_and_footers_are_no_members() {
    let file = "Members, 2027\r\n\r\nName,Balance\r\nA,1\r\n\r\nName,Balance\r\n\"B\r\nC\",2\r\nD,3\r\nTotal,6\r\n\r\nPrinted today";
    assert_eq!(rows(file), ["4: A|100", "7: B C|200", "8: D|300"]);
    assert_eq!(read_with(file, json!({})).unwrap().layout.skipped_rows, [6, 9, 11]);
}

#[test]
fn a_name_below_a_gap_is_asked_about_and_a_row_with_nothing_to_read_is_skipped() {
    assert!(refusal("Name;Balance\nA;1\n\nCarl Dorn;\nEva Fink;").detail.contains("row 4"));
    assert_eq!(rows("Name;Balance\nA;1\n\nStand: 2027;"), ["2: A|100"]);
    assert_eq!(rows("Name;Balance;Town\nA;1;X\n;;checked\nB;2;Y"), ["2: A|100", "4: B|200"]);
}

#[test]
fn a_row_that_slipped_is_refused_and_so_is_an_open_quote() {
    assert_eq!(rows("name,balance\nA,1,50\nB,2"), ["2: too_many_cells in ", "3: B|200"]);
    assert!(refusal("name,note\nA,\"5 inch\nB,x\n").detail.contains("row 2"));
}

#[test]
fn half_a_name_does_not_replace_the_whole() {
    let id = MemberId::numbered(1);
    for (file, renamed) in [
        ("Nr;Vorname;Name\n7;;de la Cruz", None),
        ("Nr;Vorname;Name\n7;Ana;", None),
        ("Nr;Name\n7;DE LA CRUZ", None),
        ("Nr;Vorname;Name\n7;Ana;Cruz", Some("Ana Cruz")),
        ("Nr;Name\n7;Ana Maria", Some("Ana Maria")),
    ] {
        let known = json!([{"memberId": id, "hasPassword": false, "memberNumber": "7", "name": "Ana Maria de la Cruz"}]);
        let entry = read_with(file, json!({})).unwrap().entries.remove(0);
        let placed = Roster::new(serde_json::from_value(known).unwrap()).place(entry, id).unwrap();
        assert_eq!(placed.news.name.as_deref(), renamed, "{file}");
    }
}

#[test]
fn the_caller_maps_what_is_not_recognised() {
    assert_eq!(refusal("Wer;Konto\nA;5").code, "unknown_headings");
    let by_heading = json!({"columns": r#"{"wer": "name", "Konto": "balance"}"#});
    assert_eq!(rows_with("Wer;Konto\nA;5", by_heading), ["2: A|500"]);
    let by_number = json!({"columns": r#"{"2": "name"}"#, "headerRow": 0});
    assert_eq!(rows_with("x;A\ny;B", by_number), ["1: A", "2: B"]);
    assert!(read_with("name\nA", json!({"columns": r#"{"nope": "email"}"#})).is_err());
}

#[test]
fn of_two_columns_for_one_field_the_surer_wins_and_equals_are_asked_about() {
    assert_eq!(rows("ID;Mitglieds-Nr.;Name\n1;07;A"), ["2: 07|A"]);
    assert_eq!(rows("Member ID;Name\n07;A"), ["2: 07|A"]);
    assert_eq!(refusal("Name;Saldo;Guthaben\nA;1;2").code, "ambiguous_columns");
}

#[test]
fn an_ods_sheet_is_read_with_its_typed_cells_and_several_are_asked_about() {
    let cells = ods_text("Ada")
        + r#"<table:table-cell office:value-type="date" office:date-value="1971-03-04"/>"#
        + r#"<table:table-cell office:value-type="currency" office:value="1.25"/>"#;
    let empty = r#"<table:table-cell table:number-columns-repeated="16384"/>"#;
    let body = ods_rows(2, empty) + &ods_rows(1, &cells) + &ods_rows(1_000_000, empty);
    assert_eq!(rows(ods(&[("A", &body)])), ["4: Ada|1971-03-04|125"]);

    let two = ods(&[("Active", &body), ("Left", "")]);
    assert_eq!(refusal(&two).code, "ambiguous_sheet");
    assert_eq!(rows_with(&two, json!({"sheet": "Active"})).len(), 1);
}

#[test]
fn what_is_small_but_would_fill_the_memory_is_refused() {
    assert_eq!(rows(xlsx(&[("A1", "Name"), ("A2", "Ada")])), ["2: Ada"]);
    for file in [
        xlsx(&[("A1", "Name"), ("XFD1048576", "x")]),
        xlsx(&[("A1", "Name"), ("A2", &"x".repeat(9 << 20))]),
        ods(&[("A", &ods_rows(1_000_000, &ods_text("x")))]),
        ods(&[("A", &ods_rows(100_000, &ods_text(&"x".repeat(1_000))))]),
        format!("name\n{}", ",".repeat(200_000)).into_bytes(),
        format!("name\n{}", "A\n".repeat(MOST_ROWS + 1)).into_bytes(),
    ] {
        assert_eq!(refusal(file).code, "too_large");
    }
}

#[test]
fn what_is_no_list_is_refused_by_name() {
    for file in [&b""[..], b"\xd0\xcf\x11\xe0\0\0", b"PK\x03\x04 cut short"] {
        assert_eq!(refusal(file).code, "unreadable_file");
    }
}

#[test]
fn aliases_cannot_blow_a_document_up() {
    let mut yaml = "clubs:\n- &a0 {externalId: x, name: x}\n".to_owned();
    for level in 1..10 {
        let below = vec![format!("*a{}", level - 1); 9].join(",");
        yaml += &format!("- &a{level} {{externalId: x, name: x, clubs: [{below}]}}\n");
    }
    let refusal = read_document(yaml.as_bytes()).err().unwrap();
    assert!(refusal.detail.contains("alias") || refusal.detail.contains("budget"), "{refusal}");
}

#[test]
fn yaml_keeps_the_zeros_of_a_member_number() {
    let yaml = "clubs: [{externalId: 7, name: No, members: [{memberNumber: 0007, name: A}]}]";
    let club = read_document(yaml.as_bytes()).unwrap().clubs.remove(0);
    assert_eq!((&*club.name, club.members[0].member_number.as_deref()), ("No", Some("0007")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_makes_the_reader_panic(body in "[0-9a-cäß€ ,.;:'\"\n\r()/T-]{0,40}") {
        read_with(format!("name;dob;saldo\nA;{body};{body}"), json!({})).ok();
    }

    #[test]
    fn every_amount_comes_back_to_the_cent(cents in 0..999_999_999_999i64) {
        let file = format!("name;saldo\nA;{},{:02}", cents / 100, cents % 100);
        prop_assert_eq!(rows(file), [format!("2: A|{cents}")]);
    }
}
