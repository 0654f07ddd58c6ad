use deuce_testkit::text;
use reqwest::Method;
use serde_json::Value;

use super::{book, club_with_a_payer};
use crate::app::{Backend, run};

#[test]
fn the_asyncapi_describes_every_event_as_it_is_published() {
    run(async {
        let (club, ada) = club_with_a_payer(&Backend::Embedded.operator().await).await;
        let api = ada.anonymous().outside(Method::GET, "/q/asyncapi").await.expect(200);
        assert_eq!(api["channels"]["court"]["title"], "deuce:{court}:events");
        for reference in api.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = reference.split('"').next().unwrap();
            assert!(api.pointer(pointer).is_some(), "{pointer} is not defined");
        }
        for blueprint in deuce::services::blueprints() {
            let types = blueprint.published().iter().flat_map(|(_, types)| *types);
            let messages = api["channels"][blueprint.name()]["messages"].as_object();
            assert_eq!(messages.map_or(0, |messages| messages.len()), types.count());
        }

        let saga = book(&ada).await.header("deuce-saga-id").to_owned();
        let fields =
            |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        for hop in club.operator.items(format!("/sagas/{saga}")).await {
            let (event, channel) = (&hop["event"], &api["channels"][text(&hop["service"])]);
            let envelope = &api["components"]["schemas"]["CloudEvent"]["properties"];
            assert!(fields(event).iter().all(|field| envelope.get(field).is_some()), "{event}");
            assert_eq!(fields(event).len(), fields(envelope).len());
            let own =
                &channel["messages"][text(&event["type"])]["payload"]["allOf"][1]["properties"];
            assert_eq!(own["source"]["const"], event["source"]);
            let described = &own["data"]["properties"];
            assert!(
                fields(&event["data"]).iter().all(|field| described.get(field).is_some()),
                "{event}"
            );
        }
    });
}
