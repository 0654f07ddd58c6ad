use deuce_testkit::Processes;

use super::*;
use crate::app::{Backend, binary};

on_both_backends!(
    rules_change_field_by_field,
    importing_twice_changes_nothing,
    only_the_clubs_managers_set_it_up,
    the_grid_and_the_usage_show_hours_blocks_and_bookings,
    a_booking_keeps_its_time_in_another_server_zone_and_titles_stay_out_of_events,
);

async fn rules_change_field_by_field(backend: Backend) {
    let club = backend.club().await;
    set_rules(&club, json!({"maxActiveBookings": 3, "slotMinutes": 15})).await;
    let mut rules = json!({
        "slotMinutes": 15, "advanceDays": 7, "maxActiveBookings": 3, "cancelDeadlineHours": 0,
        "minDurationMinutes": null, "maxDurationMinutes": null,
    });
    assert_eq!(set_rules(&club, json!({"advanceDays": 7})).await, rules);
    rules["maxActiveBookings"] = Value::Null;
    assert_eq!(set_rules(&club, json!({"maxActiveBookings": null})).await, rules);

    for (field, value) in [("slotMinutes", 0), ("advanceDays", -1), ("advanceDay", 1)] {
        let answer = club.operator.put(club.path("/rules"), json!({field: value})).await;
        assert!(answer.refused(422, "invalid_value").contains(field));
    }
    assert_eq!(club.player().await.get(club.path("/rules")).await.expect(200), rules);
}

async fn importing_twice_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    let court =
        json!({"name": "1", "opens": "08:00", "closes": "22:00", "hours": {"sunday": null}});
    for (collection, id, renamed, body) in [
        ("/court-categories", "categoryId", "name", json!({"name": "Clay", "indoor": true})),
        ("/courts", "courtId", "name", court),
        ("/blocks", "blockId", "title", json!({"title": "League", "from": day(2)})),
    ] {
        let (path, body) = (club.path(collection), with(body, "externalId", "x-1"));
        let first = club.operator.post(&path, body.clone()).await.expect(201);
        let again = club.operator.post(&path, body.clone()).await.expect(200);
        assert_eq!((&again[id], &again["change"]), (&first[id], &json!("unchanged")));

        let item = format!("{path}/{}", text(&first[id]));
        for change in ["updated", "unchanged"] {
            let answer = club.operator.put(&item, with(body.clone(), renamed, "New")).await;
            assert_eq!(answer.expect(200)["change"], change);
        }
        let listed = club.operator.items(&path).await;
        assert_eq!((listed.len(), &listed[0][renamed]), (1, &json!("New")));
        assert!(club.operator.delete(&item).await.status < 300);
        club.operator.put(&item, body).await.refused(404, "not_found");
    }
    let put_prices = || club.operator.put(club.path("/prices"), json!({"guestFee": 500}));
    assert_eq!(put_prices().await.header("etag"), put_prices().await.header("etag"));
}

async fn only_the_clubs_managers_set_it_up(backend: Backend) {
    let club = backend.club().await;
    let (member, stranger) = (club.player().await, backend.club().await.manager().await);
    let court = club.path(&format!("/courts/{}", club.court(0).await));
    let body = json!({"name": "1", "opens": "08:00", "closes": "22:00", "from": day(2)});
    for caller in [&member, &stranger] {
        for call in [
            caller.post(club.path("/courts"), body.clone()),
            caller.post(club.path("/court-categories"), body.clone()),
            caller.post(club.path("/blocks?dryRun=true"), body.clone()),
            caller.put(&court, body.clone()),
            caller.delete(&court),
            caller.put(club.path("/rules"), json!({})),
            caller.put(club.path("/prices"), json!({})),
            caller.get(club.path(&format!("/court-usage?from={0}&to={0}", day(2)))),
        ] {
            call.await.refused(403, "forbidden");
        }
    }
    for path in ["/courts", "/blocks", "/prices", "/rules", &format!("/grid?date={}", day(2))] {
        member.get(club.path(path)).await.expect(200);
        stranger.get(club.path(path)).await.refused(403, "forbidden");
    }
}

async fn the_grid_and_the_usage_show_hours_blocks_and_bookings(backend: Backend) {
    let app = backend.app_at("2027-03-01T08:00Z").await;
    let club = app.club().await;
    let clay = club.operator.post(club.path("/court-categories"), json!({"name": "Clay"})).await;
    let hours = json!({"tuesday": {"opens": "17:00", "closes": "22:00"}, "wednesday": null});
    club.court_with(json!({"hours": hours, "categoryId": clay.expect(201)["categoryId"]})).await;
    let training = json!({
        "title": "Training", "from": "2027-03-01", "weekdays": ["tuesday"], "startTime": "21:00",
    });
    club.operator.post(club.path("/blocks"), training).await.expect(201);
    let ada = club.player().await;
    booked(&ada, window("2027-03-09", "18:30", "20:00")).await;

    let grid = ada.get(club.path("/grid?date=2027-03-09")).await.expect(200);
    let (court, block, booking) = (&grid["courts"][0], &grid["blocks"][0], &grid["bookings"][0]);
    assert_eq!(
        json!([court["opens"], court["category"]["name"], block["title"], booking["players"]]),
        json!(["17:00", "Clay", "Training", [ada.id]])
    );
    let grid = ada.get(club.path("/grid?date=2027-03-10")).await.expect(200);
    assert_eq!(json!([grid["courts"][0]["opens"], grid["blocks"]]), json!([null, []]));

    let mut usage =
        club.operator.items(club.path("/court-usage?from=2027-03-01&to=2027-03-14")).await;
    usage.retain(|cell| cell["bookedMinutes"] != 0);
    let cell = |hour, booked| json!({"weekday": "tuesday", "hour": hour, "bookedMinutes": booked, "openMinutes": 120});
    assert_eq!(usage, [cell(18, 30), cell(19, 60)]);
}

async fn a_booking_keeps_its_time_in_another_server_zone_and_titles_stay_out_of_events(
    backend: Backend,
) {
    let mut deployment = Processes::single(binary(), backend.flags()).await;
    let club = Club::found(&deployment.operator().await).await;
    club.court(0).await;
    let lesson = json!({"title": "Lesson for Zelda", "from": day(3)});
    club.operator.post(club.path("/blocks"), lesson).await.expect(201);
    booked(&club.player().await, hour(18)).await;

    deployment.all[0].restart_with(|command| _ = command.env("TZ", "America/Denver")).await;
    assert_eq!(schedule(&club).await[0]["startTime"], "18:00");
    let events = deployment.command(&["events", "--no-follow", "--json"]).output().unwrap();
    let events = String::from_utf8(events.stdout).unwrap();
    assert!(events.contains("BlockAdded") && !events.contains("Zelda"));
}
