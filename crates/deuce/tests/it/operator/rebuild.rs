use deuce_testkit::eventually;
use serde_json::json;

use super::{
    deuce,
    season::{Season, settle},
    storage,
};
use crate::app::Backend;

on_both_backends!(damaged_rows_are_found_and_repaired_while_serving, sound_rows_stay_as_they_are);

async fn damaged_rows_are_found_and_repaired_while_serving(backend: Backend) {
    let season = Season::play(backend).await;
    let Season { ann, bob, club, erased, .. } = &season;
    let stores = storage(season.flags()).open_beside().await.unwrap();
    let tables = stores.ports("wallet").await.unwrap().read_model;
    let (ann_id, bob_id) = (&ann.id, &bob.id);
    let damage = [
        (
            format!("UPDATE accounts SET document = '{{}}' WHERE id = '{ann_id}'"),
            format!("wallet.accounts row {ann_id}: its values are not those of its event"),
        ),
        (
            format!("UPDATE accounts SET version = 999999 WHERE id = '{bob_id}'"),
            format!("wallet.accounts row {bob_id}: it has version 999999"),
        ),
        (
            "INSERT INTO accounts (id, version, document) VALUES ('stray', 1, '{}')".to_owned(),
            "wallet.accounts row stray: no event makes it".to_owned(),
        ),
        (
            format!("DELETE FROM directory_members WHERE id = '{erased}'"),
            format!("wallet.directory_members row {erased}: it is missing"),
        ),
    ];
    for (statement, _) in &damage {
        tables.query(statement.clone(), vec![]).await.unwrap();
    }
    let printed = deuce(&["audit"], season.flags()).await.fails("BROKEN Read models");
    for (_, finding) in &damage {
        assert!(printed.contains(finding), "expected {finding} in\n{printed}");
    }
    season.under_load(deuce(&["rebuild", "wallet"], season.flags())).await.succeeds("; 1 deleted");
    settle(&season.deployment).await;

    // The service caches this member's damaged row, and no event will make it look again.
    let newcomer = club.player().await;
    let wallet = format!("/wallets/{}", newcomer.id);
    // No call waits for a row that it does not need, so the row may still be on its way.
    settle(&season.deployment).await;
    let lock = "UPDATE directory_members SET document = replace(document, 'ACTIVE', 'LOCKED') \
                WHERE id = $1";
    tables.query(lock.to_owned(), vec![json!(newcomer.id)]).await.unwrap();
    newcomer.get(&wallet).await.expect(403);
    deuce(&["rebuild", "wallet"], season.flags()).await.succeeds("1 written anew; 0 deleted");
    let is_known = || async { (newcomer.get(&wallet).await.status == 200).then_some(()) };
    eventually("the service has dropped its cache", is_known).await;
}

async fn sound_rows_stay_as_they_are(backend: Backend) {
    let season = Season::play(backend).await;
    let schedule = season.club.path(&format!("/schedule?date={}", deuce_testkit::day(2)));
    let reader = async {
        for _ in 0..30 {
            assert_eq!(season.ann.items(&schedule).await.len(), 2);
        }
    };
    let (rebuilt, ()) = tokio::join!(deuce(&["rebuild"], season.flags()), reader);
    let printed = rebuilt.succeeds("court: ");
    assert_eq!(printed.matches("; 0 deleted").count(), deuce::services::names().len(), "{printed}");
}
