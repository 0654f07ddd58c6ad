use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    sync::{Arc, Mutex},
};

use axum::{Json, Router, http::HeaderMap, routing::post};
use deuce_testkit::{PASSWORD, Processes, cluster_flags, day, eventually, free_port, text, window};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{club_with_a_payer, metrics::scrape};
use crate::app::{binary, run};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";

/// An OTLP/HTTP receiver. It notes each span with its `service`.
async fn receiver() -> (String, Arc<Mutex<Vec<Value>>>) {
    let spans = Arc::<Mutex<Vec<Value>>>::default();
    let received = spans.clone();
    let export = move |headers: HeaderMap, Json(body): Json<Value>| async move {
        assert_eq!(headers["x-tenant"], "club");
        for resource in body["resourceSpans"].as_array().unwrap() {
            let service = &resource["resource"]["attributes"][0];
            assert_eq!(service["key"], "service.name");
            for mut span in resource["scopeSpans"][0]["spans"].as_array().unwrap().clone() {
                span["service"] = service["value"]["stringValue"].clone();
                received.lock().unwrap().push(span);
            }
        }
        Json(json!({}))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = Router::new().route("/v1/traces", post(export));
    tokio::spawn(axum::serve(listener, router).into_future());
    (url, spans)
}

/// From the caller's span down to the one of this name, or `None` while one is missing.
fn chain_to(name: &str, spans: &[Value]) -> Option<Vec<String>> {
    let in_trace = spans.iter().filter(|span| span["traceId"] == TRACE);
    let by_id: HashMap<_, _> = in_trace.map(|span| (text(&span["spanId"]), span)).collect();
    let mut id = text(&by_id.values().find(|span| span["name"] == name)?["spanId"]);
    let mut chain = vec![];
    while id != CALLER {
        let span = by_id.get(&id)?;
        chain.insert(0, format!("{}: {}", text(&span["service"]), text(&span["name"])));
        id = text(&span["parentSpanId"]);
    }
    Some(chain)
}

#[test]
fn one_trace_goes_from_the_gateway_through_every_event_and_names_nobody() {
    run(async {
        let (url, spans) = receiver().await;
        let mut flags = cluster_flags();
        flags.extend([format!("--otlp-endpoint={url}"), "--otlp-header=x-tenant=club".to_owned()]);
        let mut deployment =
            Processes::separate(binary(), flags, &deuce::services::names(), 1).await;
        let (log, metrics) =
            (deployment.folder().join("log"), format!("127.0.0.1:{}", free_port()));
        let with_json_log = |gateway: &mut std::process::Command| {
            gateway.args(["--log=debug", "--log-format=json"]).stderr(File::create(&log).unwrap());
        };
        deployment.process("gateway").restart_with(with_json_log).await;
        let with_metrics = |wallet: &mut std::process::Command| {
            wallet.args(["--metrics-listen", &metrics]);
        };
        deployment.process("wallet").restart_with(with_metrics).await;

        let (club, ada) = club_with_a_payer(&deployment.operator().await).await;
        let ben = club.player_with(json!({"name": "Zelda Unmistakable"})).await;
        club.credit(&ben, 5000).await;
        ada.items(club.path("/members?search=Zelda")).await;
        ada.anonymous().get("/calendars/Zelda").await.expect(404);
        let posted = ada.post("/partner-requests", window(&day(2), "18:00", "21:00")).wait().await;
        let id = text(&posted.expect(201)["partnerRequestId"]);
        let accept = ben.act(format!("/partner-requests/{id}/accept")).wait();
        let accepted = accept.header("traceparent", &format!("00-{TRACE}-{CALLER}-01")).await;

        let arrived = || async { chain_to("RequestAccepted", &spans.lock().unwrap()) };
        assert_eq!(
            eventually("the trace has arrived", arrived).await,
            [
                "gateway: POST /api/v1/partner-requests/{id}/accept",
                "partner-request: POST /api/v1/partner-requests/{id}/accept",
                "partner-request: RequestAcceptPending",
                "court: SessionReserved",
                "wallet: FeesHeld",
                "court: SessionCreateSucceeded",
                "partner-request: RequestAccepted",
            ]
        );
        let saga = club.operator.get(format!("/sagas/{}", accepted.header("deuce-saga-id"))).await;
        assert_eq!(saga.body["traceId"], TRACE);
        let hops = saga.body["items"].as_array().unwrap();
        let events: BTreeSet<_> =
            hops.iter().map(|hop| text(&hop["event"]["traceparent"])).collect();
        assert_eq!(events.len(), hops.len());
        let all_have_spans = || async {
            let context = |span: &Value| format!("00-{TRACE}-{}-01", text(&span["spanId"]));
            events.is_subset(&spans.lock().unwrap().iter().map(context).collect()).then_some(())
        };
        eventually("every event has a span", all_have_spans).await;

        let log = std::fs::read_to_string(log).unwrap();
        let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let line = lines.rfind(|line| line["trace_id"] == TRACE && line["message"] == "answered");
        assert_eq!(line.unwrap()["route"], "/api/v1/partner-requests/{id}/accept");
        let metrics = scrape(&ada.anonymous().at(&format!("http://{metrics}"))).await;
        assert!(metrics.contains(r#"deuce_dead_letters{service="wallet"} 0"#), "{metrics}");
        let everything = [log, metrics, json!(*spans.lock().unwrap()).to_string()].concat();
        for private in
            ["Zelda", "search=", &ben.email, &ben.id, PASSWORD, &ben.client.token.clone().unwrap()]
        {
            assert!(!everything.contains(private), "{private}");
        }
    });
}
