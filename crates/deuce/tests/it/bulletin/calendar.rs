//! The feed is written with `icalendar`, and read here with `ical`, which shares no code with it.

use std::collections::HashMap;

use deuce_testkit::{Club, Player, day, text};
use reqwest::Method;
use serde_json::json;

use super::{book, cancel};
use crate::app::Backend;

on_both_backends!(
    a_feed_needs_no_sign_in_and_has_the_members_games_in_utc,
    a_feed_ends_with_a_new_one_a_revocation_or_an_erasure,
);

async fn open_feed(player: &Player) -> String {
    text(&player.act("/calendar-feed").await.expect(201)["path"])
}

/// The properties of each event, by start.
async fn events(player: &Player, path: &str) -> Vec<HashMap<String, String>> {
    let answer = player.anonymous().outside(Method::GET, path).await;
    assert_eq!(answer.header("content-type"), "text/calendar; charset=utf-8");
    let feed = text(&answer.expect(200));
    assert!(feed.split("\r\n").all(|line| line.len() <= 75 && !line.contains('\n')), "{feed}");
    let calendar = ical::IcalParser::new(feed.as_bytes()).next().unwrap().unwrap();
    let properties = calendar.events.into_iter().map(|event| event.properties.into_iter());
    let mut events: Vec<HashMap<_, _>> =
        properties.map(|all| all.map(|it| (it.name, it.value.unwrap())).collect()).collect();
    events.sort_by_key(|event| event["DTSTART"].clone());
    events
}

async fn a_feed_needs_no_sign_in_and_has_the_members_games_in_utc(backend: Backend) {
    let app = backend.app_at("2027-07-01T06:00Z").await;
    let name = format!("Grün-Weiß; {}", "ü".repeat(60));
    let club = Club::found_with(&app.operator, json!({"name": name})).await;
    club.court_with(json!({"name": "Court 1, north"})).await;
    let (ada, ben) = (club.player().await, club.player().await);
    let path = open_feed(&ada).await;
    assert!(events(&ada, &path).await.is_empty());

    book(&[&ben, &ada], "2027-07-06", 18).await;
    book(&[&ben], "2027-07-06", 19).await;
    let late = book(&[&ada], "2027-07-07", 23).await;
    let both = events(&ada, &path).await;
    let times: Vec<_> = both.iter().map(|it| [&*it["DTSTART"], &*it["DTEND"]]).collect();
    assert_eq!(
        times,
        [["20270706T160000Z", "20270706T170000Z"], ["20270707T210000Z", "20270707T220000Z"]]
    );
    assert_eq!(both[0]["SUMMARY"], r"Game on Court 1\, north");
    assert_eq!(both[0]["LOCATION"], name.replace(';', r"\;"));
    assert_ne!(both[0]["UID"], both[1]["UID"]);

    cancel(&ada, &late).await;
    assert_eq!(events(&ada, &open_feed(&ada).await).await, both[..1]);
}

async fn a_feed_ends_with_a_new_one_a_revocation_or_an_erasure(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, ben) = (club.player().await, club.player().await);
    book(&[&ada], &day(2), 18).await;
    let fetch = |path: &str| ada.anonymous().outside(Method::GET, path);
    open_feed(&ben).await;
    fetch(&open_feed(&ada).await.replace(&ada.id, &ben.id)).await.refused(404, "unknown_feed");

    for ending in [
        ada.act("/calendar-feed"),
        ada.delete("/calendar-feed"),
        ada.delete(format!("/members/{}", ada.id)),
    ] {
        let path = open_feed(&ada).await;
        assert_eq!(events(&ada, &path).await.len(), 1);
        assert!(ending.await.status < 300);
        // An erased member's secret that was still stored would give 401.
        let gone = || async { (fetch(&path).await.status == 404).then_some(()) };
        deuce_testkit::eventually("the feed is gone", gone).await;
    }
}
