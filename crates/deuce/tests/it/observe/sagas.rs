use deuce_testkit::{Processes, eventually, text};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{book, club_with_a_payer};
use crate::app::{Backend, binary};

on_both_backends!(
    a_saga_is_one_timeline_over_http_and_on_the_command_line,
    only_an_operator_sees_the_services_and_the_recent_events,
);

const PAID_BOOKING: [&str; 5] =
    ["SessionReserved", "AmountHeld", "FeesHeld", "SessionCreateSucceeded", "FeeCaptured"];

async fn a_saga_is_one_timeline_over_http_and_on_the_command_line(backend: Backend) {
    let mut deployment = Processes::single(binary(), backend.flags()).await;
    let (club, ada) = club_with_a_payer(&deployment.operator().await).await;
    let saga = book(&ada).await.header("deuce-saga-id").to_owned();
    ada.until(format!("/wallets/{}", ada.id), "balance", 4000).await;

    // After a restart, only the store knows the saga.
    deployment.all[0].restart().await;
    let hops = club.operator.items(format!("/sagas/{saga}")).await;
    let types: Vec<_> = hops.iter().map(|hop| text(&hop["event"]["type"])).collect();
    let main: Vec<_> = types.iter().filter(|name| PAID_BOOKING.contains(&name.as_str())).collect();
    assert_eq!(main, PAID_BOOKING);
    assert_eq!((&hops[0]["atMillis"], &hops[0]["hopMillis"]), (&json!(0.0), &Value::Null));
    let last = hops.iter().find(|hop| hop["event"]["type"] == "FeeCaptured").unwrap();
    assert_eq!(last["service"], "wallet");
    assert!(
        (0.0..last["atMillis"].as_f64().unwrap()).contains(&last["hopMillis"].as_f64().unwrap())
    );

    deployment.all[0].kill();
    let printed = deployment.command(&["events", "--saga", &saga]).output().unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    assert!(printed.starts_with(&format!("saga {saga}")), "{printed}");
    for (line, hop) in printed.lines().skip(1).zip(&hops) {
        let at = format!("{:.1} ms", hop["atMillis"].as_f64().unwrap());
        assert!(
            line.trim().starts_with(&at) && line.contains(&text(&hop["event"]["type"])),
            "{line}"
        );
    }
    assert!(printed.lines().count() > hops.len(), "{printed}");

    let unknown = Uuid::now_v7().to_string();
    let refused = deployment.command(&["events", "--saga", &unknown]).output().unwrap();
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no event belongs to the saga"));
}

async fn only_an_operator_sees_the_services_and_the_recent_events(backend: Backend) {
    let app = backend.app_at("2027-03-01T12:00:00Z").await;
    let (operator, club) = (&app.operator, app.club().await);
    let manager = club.manager().await;
    let court = club.court(0).await;

    let recent = operator.items("/events/recent?limit=2").await;
    assert_eq!((recent.len(), &recent[0]["data"]["courtId"]), (2, &json!(court)));
    operator.get("/events/recent?limit=501").await.refused(422, "invalid_value");
    operator.get(format!("/sagas/{}", Uuid::now_v7())).await.refused(404, "unknown_saga");

    let is_idle = |service: &Value| {
        let mut lags = service["consumers"].as_array().unwrap().iter();
        lags.all(|consumer| consumer["lagSeconds"] == 0.0) && service["relayLagSeconds"] == 0.0
    };
    let idle =
        || async { Some(operator.items("/services").await).filter(|all| all.iter().all(is_idle)) };
    let services = eventually("every service has caught up", idle).await;
    for (service, name) in services.iter().zip(deuce::services::names()) {
        let shown = ["name", "status", "breaker", "deadLetters"].map(|field| &service[field]);
        assert_eq!(json!(shown), json!([name, "UP", "CLOSED", 0]));
    }

    for path in
        ["/services", "/events/recent", &format!("/sagas/{}", text(&recent[0]["correlationid"]))]
    {
        operator.get(path).await.expect(200);
        manager.get(path).await.refused(403, "forbidden");
        manager.anonymous().get(path).await.refused(401, "no_token");
    }
}
