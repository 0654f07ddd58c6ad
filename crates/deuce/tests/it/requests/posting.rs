use super::*;

on_both_backends!(
    a_post_opens_in_the_callers_name_and_a_repeat_changes_nothing,
    bad_input_is_refused_by_name,
    a_window_without_a_court_ends_a_post_and_undoes_a_change,
);

async fn a_post_opens_in_the_callers_name_and_a_repeat_changes_nothing(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben] = players(&club).await;
    let send = || ann.post(REQUESTS, offer("22:00-24:00", json!({"owner": ben.id}))).key("once");

    let request = send().wait().await.expect(201);
    assert_eq!((outcome(&request), &request["owner"]), ("OPEN".into(), &json!(ann.id)));
    for absent in ["partner", "bookingId", "courtId", "reason"] {
        assert_eq!(request.get(absent), Some(&Value::Null), "{absent}");
    }
    let repeat = send().wait().await;
    assert!(repeat.was_replayed());
    assert_eq!((repeat.header("etag"), &repeat.body), ("\"2\"", &request));
    assert_eq!(history(&ben, &request).await, ["RequestInitiated", "RequestOpened"]);

    let stranger = backend.club().await.player().await;
    for rest in ["", "/history"] {
        stranger.get(path(&request, rest)).await.refused(403, "forbidden");
        ann.get(format!("{REQUESTS}/{}{rest}", ann.id)).await.refused(404, "unknown_request");
    }
}

async fn bad_input_is_refused_by_name(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let ann = club.player().await;
    club.operator.put(club.path("/rules"), json!({"slotMinutes": 60})).await.expect(200);
    for (fields, code, named) in [
        (json!({"date": day(-1)}), "in_the_past", "date"),
        (json!({"endTime": "17:00"}), "reversed_times", "endTime"),
        (json!({"startTime": "18:30"}), "off_grid", "startTime"),
        (json!({"durationMinutes": 240}), "invalid_duration", "durationMinutes"),
        (json!({"players": 3}), "invalid_value", "players"),
        (json!({"minLevel": 5, "maxLevel": 4}), "reversed_levels", "maxLevel"),
    ] {
        let detail = ann.post(REQUESTS, offer("18:00-21:00", fields)).await.refused(422, code);
        assert!(detail.contains(named), "{detail}");
    }
    ann.post(REQUESTS, json!({"date": day(2)})).await.refused(400, "malformed");
    club.operator.post(REQUESTS, offer("18:00-21:00", json!({}))).await.refused(403, "no_club");
}

async fn a_window_without_a_court_ends_a_post_and_undoes_a_change(backend: Backend) {
    let club = backend.club().await;
    club.court_with(json!({"opens": "08:00", "closes": "22:00"})).await;
    let [ann, ben] = players(&club).await;
    assert_eq!(outcome(&post(&ann, "05:00-07:00").await), "CANCELLED opening_hours");

    let request = post(&ann, "18:00-21:00").await;
    let change = |by: &Player, body| by.patch(path(&request, ""), body).wait();
    let back = change(&ann, offer("05:00-07:00", json!({}))).await.expect(200);
    assert_eq!([outcome(&back), times(&back)], ["OPEN opening_hours", "18:00-21:00"]);

    let earlier = || json!({"startTime": "17:00"});
    change(&ben, earlier()).await.refused(403, "forbidden");
    change(&ann, earlier()).header("If-Match", "\"2\"").await.refused(412, "stale_version");
    let moved = change(&ann, earlier()).header("If-Match", "\"4\"").await.expect(200);
    assert_eq!([outcome(&moved), times(&moved)], ["OPEN", "17:00-21:00"]);
}
