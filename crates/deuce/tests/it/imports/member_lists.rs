use deuce_testkit::{Club, text};
use futures::future::join_all;
use serde_json::{Value, json};

use super::*;
use crate::app::{Backend, run};

on_both_backends!(
    every_shape_of_the_list_gives_the_same_members_and_a_second_changes_nothing,
    a_bad_row_is_reported_and_the_rest_go_on,
    a_dry_run_foretells_the_real_one_and_changes_nothing,
    a_blank_erases_nothing_and_another_balance_is_refused,
    the_export_is_formula_safe_and_imports_back_unchanged,
    one_list_sent_twice_at_once_adds_its_members_once,
    the_history_pages_in_the_order_of_the_file,
);

const SHAPES: [&str; 5] =
    ["clean.csv", "german-excel.csv", "english-bom.csv", "unicode-text.txt", "workbook.xlsx"];

async fn every_shape_of_the_list_gives_the_same_members_and_a_second_changes_nothing(
    backend: Backend,
) {
    let expected: Value = serde_json::from_slice(&sample("expected.json")).unwrap();
    let operator = backend.operator().await;
    for (first, second) in SHAPES.iter().zip(SHAPES.iter().cycle().skip(1)) {
        let club = Club::found(&operator).await;
        let task = import(&club, "", sample(first)).await;
        assert_eq!(outcome(&task), ("COMPLETED", [5, 0, 0, 0]), "{first}");
        assert_eq!(task["openingBalances"], json!({"EUR": 124_206}), "{first}");
        let again = import(&club, "", sample(second)).await;
        assert_eq!(outcome(&again), ("COMPLETED", [0, 0, 5, 0]), "{second}");
        assert_eq!(members(&club).await, expected, "{first}");
    }
}

async fn a_bad_row_is_reported_and_the_rest_go_on(backend: Backend) {
    let club = backend.club().await;
    let task = import(&club, "", sample("one-bad-row.csv")).await;
    assert_eq!(outcome(&task), ("COMPLETED", [2, 0, 0, 1]));
    assert_eq!(
        only(&failures(&club.operator, &task).await[0], &["row", "column", "value", "externalId"]),
        json!({"row": 3, "column": "birth_date", "value": "1980-02-30", "externalId": "2"})
    );
    assert_eq!(members(&club).await[1]["name"], "=1+1");
}

async fn a_dry_run_foretells_the_real_one_and_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    import(&club, "", "nr,name,balance\n1,Ada,10\n2,Ben,\n3,Cy,5").await;
    let before = members(&club).await;
    let file = "nr,name,balance\n1,Ada,10\n2,Ben,7\n3,Cy,6\n4,Di,-2";

    let dry = import(&club, "?dryRun=true", file).await;
    assert_eq!(members(&club).await, before);
    for task in [dry, import(&club, "", file).await] {
        assert_eq!(outcome(&task), ("COMPLETED", [1, 1, 1, 1]));
        assert_eq!(task["openingBalances"], json!({"EUR": 500}));
    }
}

async fn a_blank_erases_nothing_and_another_balance_is_refused(backend: Backend) {
    let club = backend.club().await;
    import(&club, "", "nr,name,email,dob,Saldo\n1,Ada,ada@example.org,1971-03-04,10").await;
    let task = import(&club, "", "nr,name,email,Saldo\n1,Ada Lovelace,,11.50 €").await;

    let failure = &failures(&club.operator, &task).await[0];
    assert_eq!(
        only(failure, &["code", "column", "value"]),
        json!({"code": "already_imported", "column": "Saldo", "value": "11.50 €"})
    );
    let ada = json!({"memberNumber": "1", "name": "Ada Lovelace", "email": "ada@example.org", "birthDate": "1971-03-04", "balance": 1000});
    assert_eq!(members(&club).await, json!([ada]));
}

async fn the_export_is_formula_safe_and_imports_back_unchanged(backend: Backend) {
    let club = backend.club().await;
    let odd = [
        json!({"name": "=1+1", "memberNumber": "-7", "email": "+a@example.org", "plan": "@x", "level": 4.5}),
        json!({"name": "'=A1; +B1, \"C\"", "externalId": "none", "birthDate": "1971-03-04"}),
        json!({"name": "Two  Spaces Rene\u{301}e", "memberNumber": "'07"}),
        json!({"name": "Total"}),
        json!({"name": "Twin"}),
        json!({"name": "Twin"}),
    ];
    for member in &odd {
        club.operator.post(club.path("/members"), member.clone()).await.expect(201);
    }
    let export = text(&club.operator.get(club.path("/member-export")).await.expect(200));
    for cell in export.split([',', ';', '\n']) {
        assert!(!cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{cell}");
    }
    assert_eq!(outcome(&import(&club, "", export).await), ("COMPLETED", [0, 0, 6, 0]));
}

async fn one_list_sent_twice_at_once_adds_its_members_once(backend: Backend) {
    let club = backend.club().await;
    let file = "name,email,balance\nAda,a@example.org,1\nBen,a@example.org,2";
    let tasks = join_all([import(&club, "", file), import(&club, "", file)]).await;
    let mut outcomes = Vec::from_iter(tasks.iter().map(outcome));
    outcomes.sort();
    assert_eq!(outcomes, [("COMPLETED", [0, 0, 2, 0]), ("COMPLETED", [2, 0, 0, 0])]);
}

async fn the_history_pages_in_the_order_of_the_file(backend: Backend) {
    let club = backend.club().await;
    let rows = String::from_iter((2..=2_101).map(|row| format!("\n{row},Member {row}")));
    let task = import(&club, "?dryRun=true", format!("nr,name{rows}")).await;
    let (mut seen, mut cursor) = (vec![], Some(String::new()));
    while let Some(after) = cursor {
        let page = club
            .operator
            .get(task_path(&task, &format!("/history?limit=400{after}")))
            .await
            .expect(200);
        seen.extend(
            page["items"].as_array().unwrap().iter().map(|line| line["row"].as_u64().unwrap()),
        );
        cursor = page["nextCursor"].as_str().map(|next| format!("&cursor={next}"));
    }
    assert_eq!(seen, Vec::from_iter(2..=2_101));
}

#[test]
fn ambiguous_dates_are_asked_about_and_a_preview_shows_how_a_file_is_read() {
    run(async {
        let club = Backend::Embedded.club().await;
        let send = |path, name| upload(&club.operator, club.path(path), sample(name));
        let detail = send("/imports", "ambiguous-dates.csv").await.refused(422, "ambiguous_dates");
        assert!(detail.contains("birth_date") && detail.contains("day or the month"), "{detail}");
        let preview = send("/import-previews", "ambiguous-dates.csv").await.expect(200);
        assert_eq!(preview["questions"][0]["choices"], json!(["dayFirst", "monthFirst"]));
        let preview = send("/import-previews", "german-excel.csv").await.expect(200);
        assert_eq!(
            only(&preview, &["headerRow", "ignoredColumns", "total"]),
            json!({"headerRow": 3, "ignoredColumns": ["Ort"], "total": 5})
        );
        assert_eq!(preview["rows"][0]["name"], "Jörg Weiß");
        assert_eq!(members(&club).await, json!([]));

        import(&club, "?dateOrder=monthFirst", sample("ambiguous-dates.csv")).await;
        assert_eq!(members(&club).await[0]["birthDate"], "1971-03-04");
    });
}

#[test]
fn only_a_manager_of_the_club_imports_exports_or_looks_on() {
    run(async {
        let club = Backend::Embedded.club().await;
        let task = import(&club, "", sample("clean.csv")).await;
        let stranger = Club::found(&club.operator).await.manager().await;
        for other in [club.player().await, stranger] {
            for path in ["/imports", "/import-previews"] {
                upload(&other, club.path(path), sample("clean.csv"))
                    .await
                    .refused(403, "forbidden");
            }
            other
                .post(club.path("/member-imports"), json!({"members": []}))
                .await
                .refused(403, "forbidden");
            for path in [
                task_path(&task, ""),
                task_path(&task, "/history"),
                club.path("/member-export"),
                club.path("/imports"),
            ] {
                other.get(path).await.refused(403, "forbidden");
            }
        }
        assert_eq!(club.manager().await.items(club.path("/imports")).await.len(), 1);
    });
}

#[test]
fn the_history_expires_and_the_counts_stay() {
    run(async {
        let app = Backend::Embedded.app_at("2027-07-01T10:00:00Z").await;
        let task = import(&app.club().await, "", sample("one-bad-row.csv")).await;
        assert_eq!(failures(&app.operator, &task).await.len(), 1);
        app.set_clock("2027-07-08T11:00:00Z");
        assert!(failures(&app.operator, &task).await.is_empty());
        assert_eq!(app.operator.get(task_path(&task, "")).await.expect(200)["failed"], 1);
    });
}
