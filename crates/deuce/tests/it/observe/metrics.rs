use std::collections::BTreeSet;

use deuce_testkit::{Client, Processes, eventually, free_port, text};
use reqwest::Method;

use super::{book, club_with_a_payer};
use crate::app::{Backend, binary};

on_both_backends!(every_metric_and_label_of_the_alerts_and_the_dashboard_is_served_but_not_to_all);

const ALERTS: &str = include_str!("../../../../../deploy/prometheus-alerts.yml");
const DASHBOARD: &str = include_str!("../../../../../deploy/grafana-dashboard.json");
const MANUAL: &str = include_str!("../../../../../docs/observability.md");

pub async fn scrape(client: &Client) -> String {
    text(&client.outside(Method::GET, "/q/metrics").await.expect(200))
}

/// The value of the one series of this metric that has all of these labels.
pub fn value(metrics: &str, name: &str, labels: &[&str]) -> Option<f64> {
    let series = metrics.lines().filter(|line| words(line).next() == Some(name));
    let series: Vec<_> = series.filter(|line| labels.iter().all(|it| line.contains(it))).collect();
    assert!(series.len() <= 1, "{series:?}");
    series.first()?.rsplit(' ').next()?.parse().ok()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_')
        .filter(|it| !it.is_empty())
}

/// Each metric that a file asks for, with the labels by which its query groups.
fn used_in(file: &str) -> Vec<(&str, Vec<&str>)> {
    let used = file.match_indices("deuce_").map(|(at, _)| {
        let query = file[..at].rsplit("expr").next().unwrap();
        let grouping = query.rsplit_once(" by (").and_then(|(_, rest)| rest.split(')').next());
        (words(&file[at..]).next().unwrap(), words(grouping.unwrap_or_default()).collect())
    });
    used.collect()
}

async fn every_metric_and_label_of_the_alerts_and_the_dashboard_is_served_but_not_to_all(
    backend: Backend,
) {
    let address = format!("127.0.0.1:{}", free_port());
    let flags = [backend.flags(), vec![format!("--metrics-listen={address}")]].concat();
    let deployment = Processes::single(binary(), flags).await;
    let (club, ada) = club_with_a_payer(&deployment.operator().await).await;
    book(&ada).await.expect(201);
    ada.get(format!("/wallets/{}?search=Zelda", ada.id)).await.expect(200);
    ada.get("/no/such/Zelda").await.expect(404);
    ada.call(Method::from_bytes(b"ZELDA").unwrap(), "/me").await.expect(405);

    let prometheus = Client::new(&format!("http://{address}"));
    let confirmed = [r#"outcome="SessionCreateSucceeded""#, r#"saga="booking""#];
    let metrics = eventually("the saga is counted", || async {
        let counted = |it: &String| value(it, "deuce_saga_duration_seconds_count", &confirmed);
        Some(scrape(&prometheus).await).filter(|metrics| counted(metrics) == Some(1.0))
    });
    let metrics = metrics.await;
    let read = [r#"route="/api/v1/wallets/{"#, r#"method="GET""#, r#"service="wallet""#];
    assert_eq!(value(&metrics, "deuce_http_request_duration_seconds_count", &read), Some(1.0));
    assert_eq!(value(&metrics, "deuce_events_total", &["FeesHeld"]), Some(1.0));
    assert!(!metrics.to_lowercase().contains("zelda") && !metrics.contains(&ada.id));

    let used = [used_in(ALERTS), used_in(DASHBOARD)].concat();
    assert!(used.len() > 20);
    for (name, labels) in used {
        let series = metrics.lines().find(|line| words(line).next() == Some(name));
        let series = series.unwrap_or_else(|| panic!("{name} is not served"));
        assert!(
            labels.iter().all(|it| series.contains(&format!("{it}=\""))),
            "{labels:?} {series}"
        );
    }
    let served = metrics.lines().filter_map(|line| words(line.strip_prefix("# TYPE")?).next());
    let alerts = words(ALERTS).filter(|word| word.starts_with("Deuce"));
    let described: BTreeSet<_> = words(MANUAL).collect();
    for name in served.chain(alerts) {
        assert!(described.contains(name), "docs/observability.md leaves out {name}");
    }

    assert!(scrape(&club.operator).await.contains("deuce_events_total"));
    club.manager().await.outside(Method::GET, "/q/metrics").await.refused(403, "forbidden");
    ada.anonymous().outside(Method::GET, "/q/metrics").await.refused(401, "no_token");
    prometheus.outside(Method::GET, "/metrics").await.expect(200);
    prometheus.get("/me").await.expect(404);
}
