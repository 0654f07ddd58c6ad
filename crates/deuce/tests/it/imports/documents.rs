use deuce_runtime::Clock;
use deuce_testkit::{Call, Client, Club, PASSWORD, text};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::app::{App, Backend, run};

on_both_backends!(
    the_example_arrives_whole_and_a_second_run_changes_nothing,
    a_failed_step_stops_only_what_depends_on_it,
    a_bad_member_is_reported_with_field_and_value_but_no_password,
    a_document_has_its_senders_rights_and_no_more,
);

const EXAMPLE: &str = include_str!("../../../../../docs/examples/federation.yaml");

fn send(client: &Client, query: &str, document: impl ToString) -> Call {
    let call = client.call(Method::POST, format!("/imports{query}"));
    call.with(|request| request.body(document.to_string())).wait()
}

/// The example below a club of the test's own, with a user name that no other test has.
fn example_below(club: &Club) -> String {
    format!("parentId: {}\n{}", club.id, EXAMPLE.replace("mo.north", &club.id))
}

async fn child(parent: &Club, external_id: &str) -> Club {
    let found = parent
        .operator
        .items(format!("/clubs?parentId={}&externalId={external_id}", parent.id))
        .await;
    Club { id: text(&found[0]["clubId"]), operator: parent.operator.clone() }
}

async fn the_example_arrives_whole_and_a_second_run_changes_nothing(backend: Backend) {
    let top = backend.club().await;
    let (operator, document) = (&top.operator, example_below(&top));
    let dry = send(operator, "?dryRun=true", &document).await.expect(202);
    assert!(operator.items(format!("/clubs?parentId={}", top.id)).await.is_empty());
    let task = send(operator, "", &document).await.expect(202);
    assert_eq!(failures(operator, &task).await, [] as [Value; 0]);
    assert_eq!((outcome(&task), &task["total"]), (("COMPLETED", [20, 9, 0, 0]), &json!(29)));
    assert_eq!((outcome(&dry), &dry["openingBalances"]), (outcome(&task), &json!({"EUR": 3750})));
    for query in ["?dryRun=true", ""] {
        let again = send(operator, query, &document).await.expect(202);
        assert_eq!(outcome(&again), ("COMPLETED", [0, 0, 29, 0]), "{query}");
    }

    let north = child(&child(&top, "lakeland").await, "north").await;
    let [ada, ben, mo] = &operator.items(north.path("/members")).await[..] else {
        panic!("three members")
    };
    assert_eq!((&ada["level"], &ada["favourites"][0]), (&json!(4.5), &ben["memberId"]));
    assert_eq!((&ada["answers"], &ben["answers"]), (&json!([1, 0]), &Value::Null));
    assert_eq!((&ben["plan"], &mo["role"]), (&json!("junior"), &json!("manager")));
    let wallet = operator.get(format!("/wallets/{}", text(&ben["memberId"]))).await.expect(200);
    assert_eq!(
        only(&wallet, &["balance", "creditLine"]),
        json!({"balance": -500, "creditLine": 2000})
    );
    let statement = operator.items(format!("/wallets/{}/entries", text(&ada["memberId"]))).await;
    assert_eq!(
        only(&statement[0], &["note", "balance"]),
        json!({"note": "Floodlight", "balance": 4250})
    );

    let get = async |rest| operator.get(north.path(rest)).await.expect(200);
    assert_eq!(
        get("/wallet-policy").await,
        json!({"approvalAbove": 50000, "dailyTransferLimit": 10000})
    );
    let courts = operator.items(north.path("/courts")).await;
    assert_eq!(get("/prices").await["rates"][1]["categoryId"], courts[1]["categoryId"]);
    assert_eq!(get("/blocks").await["items"][1]["courtIds"], json!([courts[0]["courtId"]]));
    assert_eq!(get("/images").await["items"][0]["externalId"], "court/c1");
    let news = &get("/news").await["items"][0];
    assert_eq!(
        (&news["tags"][0]["title"], &news["file"]["mediaType"]),
        (&json!("Season"), &json!("image/png"))
    );
    let rules = text(&get("/documents").await["items"][0]["contentId"]);
    assert_eq!(
        operator.get(format!("/content/{rules}/file")).await.body,
        "Sweep the court after play."
    );
}

async fn a_failed_step_stops_only_what_depends_on_it(backend: Backend) {
    let top = backend.club().await;
    let hours = |closes| json!({"opens": "10:00", "closes": closes});
    let document = json!({"clubs": [
        {"externalId": top.id, "name": "No zone", "clubs": [{"externalId": "a", "name": "Below"}]},
        {"clubId": top.id, "name": "Top",
         "members": [{"name": "Bad", "email": "nobody"}, {"name": "Good", "userName": top.id, "password": PASSWORD}],
         "facilities": {
            "courts": [
                {"externalId": "1", "name": "One", "openingHours": hours("09:00")},
                {"externalId": "2", "name": "Two", "openingHours": hours("20:00")}],
            "blocks": [{"externalId": "b", "courts": ["1"], "from": "2027-07-06"}]}},
    ]});
    let task = send(&top.operator, "", document).await.expect(202);

    assert_eq!(
        (outcome(&task), &task["reason"]),
        (("FAILED", [2, 1, 0, 4]), &json!("step_failed"))
    );
    let failed = failures(&top.operator, &task).await;
    let failed = Vec::from_iter(
        failed.iter().map(|it| format!("{} {}", text(&it["entity"]), text(&it["code"]))),
    );
    assert_eq!(
        failed,
        [
            "club malformed",
            "member invalid_value",
            "court invalid_value",
            "block missing_dependency"
        ]
    );
    assert_eq!(top.operator.items(top.path("/courts")).await.len(), 1);
    top.operator.signed_in(&top.id, PASSWORD).await;
}

async fn a_bad_member_is_reported_with_field_and_value_but_no_password(backend: Backend) {
    let club = backend.club().await;
    let document = json!({"clubs": [{"clubId": club.id, "name": "Club", "members": [
        {"name": "Ada", "birthDate": "2971-03-04"},
        {"name": "Ben", "userName": "b!"},
        {"name": "Cy", "password": "short"},
    ]}]});
    let task = send(&club.operator, "", document).await.expect(202);
    let failed = failures(&club.operator, &task).await;
    assert_eq!(
        Vec::from_iter(failed.iter().map(|line| only(line, &["row", "column", "value"]))),
        [
            json!({"row": 1, "column": "birthDate", "value": "2971-03-04"}),
            json!({"row": 2, "column": "userName", "value": "b!"}),
            json!({"row": 3, "column": "password", "value": null}),
        ]
    );
}

async fn a_document_has_its_senders_rights_and_no_more(backend: Backend) {
    let own = backend.club().await;
    let (manager, other) = (own.manager().await, Club::found(&own.operator).await);
    let document = json!({"clubs": [
        {"externalId": own.id, "name": "New", "timeZone": "UTC", "currency": "EUR"},
        {"clubId": other.id, "name": "Taken over", "members": [{"name": "Eve"}]},
        {"clubId": own.id, "name": "Example Club", "members": [{"name": "Eve", "role": "operator"}]},
    ]});
    let task = send(&manager, "", &document).await.expect(202);
    assert_eq!(outcome(&task), ("FAILED", [0, 0, 1, 3]));
    assert!(failures(&manager, &task).await.iter().all(|line| line["code"] == "forbidden"));
    assert_eq!(members(&other).await, json!([]));

    other.manager().await.get(task_path(&task, "/history")).await.refused(403, "forbidden");
    send(&own.player().await.client, "", &document).await.refused(403, "forbidden");
}

#[test]
fn each_saga_runs_alone_and_can_be_switched_off() {
    run(async {
        let flags = ["--import-skip=content", "--import-batch=1", "--import-concurrency=1"];
        let app = App::start_in(
            TempDir::new().unwrap(),
            flags.map(String::from).into(),
            Clock::default(),
        )
        .await;
        let alone = |saga: &str| send(&app.operator, &format!("?sagas={saga}"), EXAMPLE);
        assert_eq!(outcome(&alone("products").await.expect(202)), ("FAILED", [0, 0, 0, 1]));
        for (saga, counts) in [
            ("organisation", [8, 2, 0, 0]),
            ("players", [0, 3, 3, 0]),
            ("facilities", [7, 2, 3, 0]),
            ("products", [2, 2, 3, 0]),
        ] {
            assert_eq!(outcome(&alone(saga).await.expect(202)), ("COMPLETED", counts), "{saga}");
        }
        alone("content").await.refused(409, "saga_off");
        let all = send(&app.operator, "", EXAMPLE).await.expect(202);
        assert_eq!(outcome(&all), ("COMPLETED", [0, 0, 26, 0]));
    });
}

#[test]
fn a_misspelt_field_is_refused_by_name_and_the_schema_is_whole() {
    run(async {
        let operator = Backend::Embedded.operator().await;
        let json = json!({"clubs": [{"externalId": "a", "name": "A", "membres": []}]}).to_string();
        for document in [json, EXAMPLE.replace("members:", "membres:")] {
            let detail = send(&operator, "", document).await.refused(422, "invalid_value");
            assert!(detail.contains("membres"), "{detail}");
        }
        let schema = operator.anonymous().get("/imports/schema").await.expect(200);
        let written = schema.to_string();
        let references = Vec::from_iter(written.split("\"$ref\":\"#").skip(1));
        assert!(references.len() > 50);
        for reference in references {
            let pointer = reference.split('"').next().unwrap();
            assert!(schema.pointer(pointer).is_some(), "{pointer}");
        }
    });
}
