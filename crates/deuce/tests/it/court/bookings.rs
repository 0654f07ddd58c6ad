use futures::future::join_all;

use super::*;
use crate::app::Backend;

on_both_backends!(
    a_clash_is_rejected_and_shows_only_court_and_time,
    bad_input_is_refused_by_name,
    a_rush_fills_each_court_once,
    the_quoted_share_is_what_each_player_pays,
    when_one_player_cannot_pay_nobody_does_and_the_court_is_free,
    the_cap_counts_every_player_and_earlier_bookings,
    the_cap_holds_in_a_race_across_days,
    only_a_manager_overrides_rules_or_books_for_others,
    the_minutes_that_pass_are_charged,
    a_repeat_gets_the_first_outcome,
    lists_page_and_filter,
);

async fn a_clash_is_rejected_and_shows_only_court_and_time(backend: Backend) {
    let club = backend.club().await;
    let court = club.court_with(json!({"name": "Centre Court"})).await;
    let [ada, ben] = players(&club).await;
    let first = booked(&ada, hour(9)).await;

    let clash = book(&ben, with(window(&day(2), "09:30", "10:30"), "courtId", &*court)).await;
    assert_eq!((&clash["state"], verdict(&clash)), (&json!("REJECTED"), "no_court_free".into()));
    assert_eq!(clash["reasonDetail"], format!("Centre Court is taken on {} 09:30-10:30", day(2)));
    assert_eq!(ben.get(path_of(&clash)).await.expect(200), clash);
    booked(&ben, hour(10)).await;

    let seen = ben.items(club.path(&format!("/schedule?date={}", day(2)))).await;
    assert_eq!(seen.len(), 2);
    assert!(!json!([seen, clash]).to_string().contains(&ada.id));
    ben.get(&first).await.refused(403, "forbidden");
    ben.act(format!("{first}/cancel")).await.refused(403, "forbidden");

    club.court(0).await;
    assert_eq!(try_to_book(&ben, against(hour(9), &ada)).await, "player_busy");
}

async fn bad_input_is_refused_by_name(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (ada, stranger) = (club.player().await, backend.club().await.player().await);
    for (body, status, code, named) in [
        (json!({"date": day(2)}), 400, "malformed", "startTime"),
        (window(&day(2), "18:00", "25:00"), 422, "invalid_value", "endTime"),
        (window(&day(2), "19:00", "18:00"), 422, "reversed_times", "endTime"),
        (window(&day(2), "18:10", "19:10"), 422, "off_grid", "slotMinutes"),
        (window(&day(-1), "18:00", "19:00"), 422, "in_the_past", "date"),
        (with(hour(9), "courtId", &*ada.id), 422, "invalid_value", "court"),
        (with(hour(9), "guests", 8), 422, "invalid_value", "guests"),
        (with(hour(9), "durationMinutes", 90), 422, "invalid_value", "durationMinutes"),
        (against(hour(9), &stranger), 422, "invalid_player", "players"),
    ] {
        let detail = ada.post("/bookings", body).await.refused(status, code);
        assert!(detail.contains(named), "{detail}");
    }
    assert_eq!(ada.items("/bookings?mine=true").await.len(), 0);
    assert_eq!(book(&ada, against(hour(9), &ada)).await["players"], json!([ada.id]));
    stranger.get(club.path(&format!("/schedule?date={}", day(2)))).await.refused(403, "forbidden");
}

async fn a_rush_fills_each_court_once(backend: Backend) {
    let club = backend.club().await;
    let mut courts = [club.court(600).await, club.court(600).await];
    let rivals: [_; 12] = players(&club).await;
    let verdicts = join_all(rivals.iter().map(|rival| try_to_book(rival, hour(18)))).await;
    for (rival, verdict) in rivals.iter().zip(&verdicts) {
        expect_balance(&club, rival, if verdict == "CONFIRMED" { 400 } else { 1000 }).await;
    }
    assert_eq!(verdicts.iter().filter(|verdict| *verdict == "no_court_free").count(), 10);
    let mut taken: Vec<_> = schedule(&club).await.iter().map(|it| text(&it["courtId"])).collect();
    taken.sort();
    courts.sort();
    assert_eq!(taken, courts);
}

async fn the_quoted_share_is_what_each_player_pays(backend: Backend) {
    let club = backend.club().await;
    club.court(9900).await;
    let rates = json!([{"pricePerHour": 1201}, {"plan": "junior", "pricePerHour": 600}]);
    let prices = json!({"guestFee": 100, "rates": rates});
    club.operator.put(club.path("/prices"), prices).await.expect(200);
    let ([ada], ben) = (players(&club).await, club.player_with(json!({"plan": "junior"})).await);
    club.credit(&ben, 1000).await;

    let with_a_guest = with(against(hour(18), &ben), "guests", 1);
    assert_eq!(ada.post("/bookings/quote", with_a_guest.clone()).await.expect(200)["share"], 901);
    assert_eq!(schedule(&club).await.len(), 0);
    booked(&ada, with_a_guest).await;
    expect_balance(&club, &ada, 99).await;
    expect_balance(&club, &ben, 800).await;

    let evening = with(window(&day(2), "18:00", "21:00"), "durationMinutes", 60);
    for (seats, share) in [(2, 300), (4, 150)] {
        let path = format!("/bookings/quote?owner={}&seats={seats}", ada.id);
        let quote = ben.post(path, evening.clone()).await.expect(200);
        assert_eq!((&quote["share"], &quote["startTime"]), (&json!(share), &json!("19:00")));
    }
    assert_eq!(ben.post("/bookings/quote", hour(18)).await.expect(200)["reason"], "no_court_free");
}

async fn when_one_player_cannot_pay_nobody_does_and_the_court_is_free(backend: Backend) {
    let club = backend.club().await;
    club.court(1200).await;
    set_rules(&club, json!({"maxActiveBookings": 1})).await;
    let ([ada], ben) = (players(&club).await, club.player().await);
    club.credit(&ben, 599).await;

    assert_eq!(try_to_book(&ada, against(hour(18), &ben)).await, "insufficient_funds");
    expect_balance(&club, &ada, 1000).await;
    expect_balance(&club, &ben, 599).await;
    club.credit(&ben, 1).await;
    booked(&ada, against(hour(18), &ben)).await;
    expect_balance(&club, &ben, 0).await;
}

async fn the_cap_counts_every_player_and_earlier_bookings(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let [ada, ben] = players(&club).await;
    let on = |ahead| window(&day(ahead), "18:00", "19:00");
    let first = booked(&ada, on(1)).await;
    booked(&ben, against(on(2), &ada)).await;
    set_rules(&club, json!({"maxActiveBookings": 3})).await;

    assert_eq!(try_to_book(&ada, on(2)).await, "no_court_free");
    booked(&ada, on(3)).await;
    let fourth = book(&ada, on(4)).await;
    assert!(text(&fourth["reasonDetail"]).contains("3 active bookings (maxActiveBookings)"));
    assert_eq!(try_to_book(&ben, against(on(4), &ada)).await, "max_active_bookings");
    cancel(&ada, &first).await;
    booked(&ben, against(on(4), &ada)).await;
    booked(&ben, on(5)).await;
}

async fn the_cap_holds_in_a_race_across_days(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    set_rules(&club, json!({"maxActiveBookings": 3})).await;
    let ada = club.player().await;
    join_all((1..=12).map(|ahead| book(&ada, window(&day(ahead), "18:00", "19:00")))).await;
    assert_eq!(ada.items("/bookings?mine=true&state=CONFIRMED").await.len(), 3);
}

async fn only_a_manager_overrides_rules_or_books_for_others(backend: Backend) {
    let club = backend.club().await;
    club.court(600).await;
    set_rules(&club, json!({"advanceDays": 1})).await;
    let ([ada, ben], manager) = (players(&club).await, club.manager().await);
    let (for_ada, overriding) = (with(hour(9), "onBehalfOf", &*ada.id), "overrideRules");

    ben.post("/bookings", for_ada.clone()).await.refused(403, "forbidden");
    ada.post("/bookings", with(hour(9), overriding, true)).await.refused(403, "forbidden");
    assert_eq!(try_to_book(&manager, for_ada.clone()).await, "advance_days");
    let booking = booked(&manager, with(for_ada, overriding, true)).await;
    assert_eq!(ada.get(booking).await.expect(200)["players"], json!([ada.id]));
    expect_balance(&club, &ada, 400).await;
}

async fn the_minutes_that_pass_are_charged(backend: Backend) {
    let app = backend.app_at("2027-03-01T08:00Z").await;
    let club = app.club().await;
    club.court(60).await;
    set_rules(&club, json!({"advanceDays": 365})).await;
    let [ada] = players(&club).await;
    for (date, start, end, minutes) in [
        ("2027-03-02", "22:00", "24:00", 120),
        ("2027-03-28", "01:00", "04:00", 120),
        ("2027-10-31", "01:00", "04:00", 240),
    ] {
        assert_eq!(book(&ada, window(date, start, end)).await["shares"][0]["amount"], minutes);
        let listed = ada.items(club.path(&format!("/schedule?date={date}"))).await;
        assert_eq!(listed[0]["endTime"], end);
    }
    expect_balance(&club, &ada, 520).await;
    let skipped = ada.post("/bookings", window("2027-03-28", "02:30", "05:00")).await;
    assert!(skipped.refused(422, "skipped_time").contains("02:30"));
}

async fn a_repeat_gets_the_first_outcome(backend: Backend) {
    let club = backend.club().await;
    club.court(600).await;
    set_rules(&club, json!({"maxActiveBookings": 1})).await;
    let [ada] = players(&club).await;
    let send = |body| ada.post("/bookings", body).key("once").wait();

    let first = send(hour(9)).await.expect(201);
    let again = send(hour(9)).await;
    assert!(again.was_replayed());
    assert_eq!((again.expect(201), verdict(&first)), (first.clone(), "CONFIRMED".into()));
    send(hour(10)).await.refused(422, "idempotency_key_reused");
    expect_balance(&club, &ada, 400).await;

    let (path, version) = (path_of(&first), ada.get(path_of(&first)).await);
    let cancel_at = |version| ada.act(format!("{path}/cancel")).header("If-Match", version);
    cancel_at("\"1\"").await.refused(412, "stale_version");
    cancel_at(version.header("etag")).await.expect(200);
}

async fn lists_page_and_filter(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let [ada, ben] = players(&club).await;
    for ahead in [3, 1, 2] {
        booked(&ben, against(window(&day(ahead), "18:00", "19:00"), &ada)).await;
    }
    booked(&ben, hour(9)).await;
    let dates = |items: &[Value]| items.iter().map(|it| text(&it["date"])).collect::<Vec<_>>();

    let page = ada.get("/bookings?mine=true&limit=2").await.expect(200);
    assert_eq!(dates(page["items"].as_array().unwrap()), [day(1), day(2)]);
    let rest = ada.items(format!("/bookings?mine=true&cursor={}", text(&page["nextCursor"]))).await;
    assert_eq!(dates(&rest), [day(3)]);

    let one_day = format!("/bookings?clubId={0}&from={1}&to={1}", club.id, day(2));
    assert_eq!(dates(&club.operator.items(&one_day).await), [day(2), day(2)]);
    ada.get(one_day).await.refused(403, "forbidden");
}
