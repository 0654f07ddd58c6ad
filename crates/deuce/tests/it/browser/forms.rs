//! The pages and their forms, without script.

use std::collections::BTreeSet;

use deuce_testkit::{OPERATOR_EMAIL, PASSWORD, day, text, window};
use futures::future::join_all;
use serde_json::json;

use super::{named, request_by, visitor::Visitor};
use crate::app::Backend;

on_both_backends!(
    a_double_tap_acts_once_and_a_refusal_keeps_what_was_typed,
    a_player_books_and_another_waits_for_the_court,
    people_get_in_by_the_join_link_or_a_printed_code,
    a_manager_sets_hours_prices_and_closures,
    every_link_leads_to_a_small_page,
);

async fn a_double_tap_acts_once_and_a_refusal_keeps_what_was_typed(backend: Backend) {
    let club = backend.club().await;
    let (ada, ben) = (named(&club, "Ada").await, named(&club, "Ben").await);
    let mut hers = Visitor::of(&ada).await;
    let page = hers.get("/wallet/send?search=ben").await;
    let sending = |amount| page.form("/wallet/send", &[("to", &ben.id), ("amount", amount)]);

    hers.post(&sending("1,000"))
        .await
        .shows("expected an amount such as 12.50")
        .shows("value=\"1,000\"");
    hers.post(&sending("99")).await.shows("not enough money");
    let (form, mut taps) = (sending("7,50"), vec![hers.clone(); 4]);
    for answer in join_all(taps.iter_mut().map(|tap| tap.post(&form))).await {
        assert_eq!(answer.header("location"), "/wallet");
    }
    ben.until(format!("/wallets/{}", ben.id), "balance", 5750).await;
    assert_eq!(ada.items(format!("/wallets/{}/entries", ada.id)).await.len(), 2);

    hers.submit("/wallet/send?search=ben", "/send", &[("to", &ben.id), ("amount", "7,50")]).await;
    ben.until(format!("/wallets/{}", ben.id), "balance", 6500).await;
}

async fn a_player_books_and_another_waits_for_the_court(backend: Backend) {
    let club = backend.club().await;
    let court = club.court(1200).await;
    let (ada, ben) = (named(&club, "Ada Private").await, named(&club, "Ben").await);
    let (mut hers, mut his) = (Visitor::of(&ada).await, Visitor::of(&ben).await);
    let (grid, slot) = (
        format!("/courts?date={}", day(1)),
        format!("/book?date={}&start=18:00&court={court}", day(1)),
    );

    hers.get(&grid).await.shows(&format!("{slot}\">Free"));
    hers.get(&slot).await.shows("€12.00");
    hers.submit(&slot, "/book", &[]).await;
    let game = text(&ada.items("/bookings").await[0]["bookingId"]);
    ada.until(format!("/bookings/{game}"), "state", "CONFIRMED").await;
    assert!(!his.get(&grid).await.shows(&format!("{slot}\">Taken")).html.contains("Ada Private"));
    his.submit(&slot, "/waiting-list", &[]).await.shows("On the waiting list");

    hers.submit(&format!("/games/{game}"), "/cancel", &[]).await.shows("The fee is refunded");
    ben.until(format!("/wallets/{}", ben.id), "balance", 3800).await;
    his.get(&grid).await.shows("Your game");
}

async fn people_get_in_by_the_join_link_or_a_printed_code(backend: Backend) {
    let club = backend.club().await;
    let mut managers = Visitor::of(&club.manager().await).await;
    let (mut hers, mut his) = (Visitor::new(&managers.site), Visitor::new(&managers.site));
    let (join, email) = (format!("/join/{}", club.id), format!("{}@example.org", club.id));
    let details = [("name", "Ada"), ("email", &*email), ("password", PASSWORD)];
    hers.submit(&join, &join, &details).await.shows("You have asked to join");
    hers.sign_in(&email, "/sign-in").await.shows("yet to approve");
    managers.submit(&club.path("/members"), "/approve", &[]).await;
    hers.sign_in(&email, "/sign-in").await;
    let answers = [("answer0", "1"), ("answer1", "1"), ("answer2", "2")];
    hers.submit("/profile/level", "/level", &answers).await.shows("Your level is 4.3");
    let passwords = [("currentPassword", PASSWORD), ("password", "another password")];
    hers.submit("/profile", "/password", &passwords).await.shows("password is changed");
    hers.submit("/notifications/settings", "/settings", &[("inApp", "reminder")]).await;
    assert_eq!(hers.get("/notifications/settings").await.html.matches(" checked").count(), 1);

    let ben = managers.submit(&club.path("/members/new"), "/new", &[("name", "Ben Offline")]).await;
    let slip = managers.post(&ben.form("/codes", &[])).await.html;
    let code = slip.split_once("class=\"code\">").unwrap().1.split('<').next().unwrap();
    let choice = [("code", code), ("password", PASSWORD)];
    his.submit("/redeem", "/redeem", &choice).await.shows("Next time, sign in as ben-");
    managers.post(&ben.form("/erase", &[])).await;
    assert!(!managers.get(&club.path("/members")).await.html.contains("Ben Offline"));
}

async fn a_manager_sets_hours_prices_and_closures(backend: Backend) {
    let club = backend.club().await;
    let (ada, mut managers) = (named(&club, "Ada").await, Visitor::of(&club.manager().await).await);
    let court = [
        ("name", "Centre"),
        ("opens", "08:00"),
        ("closes", "24:00"),
        ("pricePerHour", "10"),
        ("monday-opens", "12:00"),
        ("sunday-closed", "on"),
    ];
    managers.submit(&club.path("/courts/new"), "/new", &court).await.shows("€10.00 an hour");
    let hours = json!({"monday": {"opens": "12:00", "closes": "24:00"}, "sunday": null});
    assert_eq!(ada.items(club.path("/courts")).await[0]["hours"], hours);

    let prices = club.path("/prices");
    for price in ["15", "20"] {
        let rate = [
            ("pricePerHour", price),
            ("startTime", "17:00"),
            ("endTime", "24:00"),
            ("weekdays", "friday"),
        ];
        managers.submit(&prices, "/rates", &rate).await;
    }
    let remove = managers.get(&prices).await.form("/rates/remove", &[]);
    assert_eq!(
        [managers.post(&remove).await.status, managers.post(&remove).await.status],
        [303, 412]
    );
    assert_eq!(ada.get(&prices).await.expect(200)["rates"][0]["pricePerHour"], 1500);

    club.court(0).await;
    let date = day(1);
    let game = ada.post("/bookings", window(&date, "06:00", "07:00")).wait().await.expect(201);
    let game = format!("/bookings/{}", text(&game["bookingId"]));
    let closure =
        [("kind", "closure"), ("from", &*date), ("startTime", "00:00"), ("endTime", "24:00")];
    let mut form = managers.get(&club.path("/blocks/new")).await.form("/new", &closure);
    let warning = managers.post(&form).await;
    warning.shows("1 booking in the way will be cancelled");
    assert_eq!(ada.get(&game).await.expect(200)["state"], "CONFIRMED");
    let shown = warning.html.split_once("name=\"confirmed\" value=\"").unwrap().1.split('"').next();
    form.1.push(("confirmed".to_owned(), shown.unwrap().to_owned()));
    assert_eq!(managers.post(&form).await.status, 303);
    ada.until(&game, "state", "CANCELLED").await;

    let wallet = club.path(&format!("/wallets/{}", ada.id));
    managers
        .submit(&wallet, &ada.id, &[("side", "debit"), ("amount", "2.5")])
        .await
        .shows("€47.50");
    let export = club.path(&format!("/money/export?from={}&to={date}", day(-1)));
    managers.get(&export).await.shows(",4750,EUR,,,Ada,,47.50\n");
}

/// Opens one page of each kind that can be reached, in a club with more than fits on a page.
async fn every_link_leads_to_a_small_page(backend: Backend) {
    let club = backend.club().await;
    let (manager, ada) = (club.manager().await, named(&club, "Ada").await);
    join_all((0..14).map(|_| club.court(0))).await;
    let member = || club.operator.post(club.path("/members"), json!({"name": "Long ".repeat(19)}));
    join_all((0..45).map(|_| member().into_future())).await;
    request_by(&ada).await;
    request_by(&manager).await;
    manager.post("/bookings", window(&day(1), "10:00", "11:00")).wait().await.expect(201);
    manager.post(club.path("/news"), json!({"title": "Open day"})).await.expect(201);

    let mut operators = Visitor::new(&ada.url);
    operators.sign_in(OPERATOR_EMAIL, "/sign-in").await;
    let tomorrow = format!("/courts?date={}", day(1));
    let mut kinds = BTreeSet::new();
    for (mut visitor, first) in
        [(Visitor::of(&manager).await, tomorrow), (operators, "/operator".into())]
    {
        let mut links = vec![first];
        while let Some(link) = links.pop() {
            let segments = link.split('?').next().unwrap().split('/');
            let kind =
                Vec::from_iter(segments.map(|it| if it.len() == 36 { "*" } else { it })).join("/");
            if !link.starts_with('/') || link.starts_with("/q/") || !kinds.insert(kind) {
                continue;
            }
            let page = visitor.get(&link).await;
            assert!([200, 303].contains(&page.status), "{link} answered {}", page.html);
            assert!(page.html.len() < 75_000, "{link} has {} bytes", page.html.len());
            links.extend(page.links().chain([page.header("location")]).map(str::to_owned));
        }
    }
    for kind in
        ["/book", "/requests/*", "/clubs/*/wallets/*", "/clubs/*/blocks/new", "/operator/sagas/*"]
    {
        assert!(kinds.contains(kind), "{kind} is not among {kinds:?}");
    }
}
