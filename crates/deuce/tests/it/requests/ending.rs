use super::*;

on_both_backends!(
    a_cancellation_from_any_side_frees_the_court_and_refunds_once,
    a_lock_ends_what_a_member_owns_or_joined,
    posts_that_race_with_a_clubs_lock_do_not_stay_open,
    bookings_end_the_requests_that_they_leave_no_time_for,
    an_open_request_expires_and_a_game_under_way_stays,
);

async fn a_cancellation_from_any_side_frees_the_court_and_refunds_once(backend: Backend) {
    let club = club_with_courts(backend, 1, 1200).await;
    let ([ann, ben, cat], manager) = (players(&club).await, club.manager().await);
    join_all([&ann, &ben].map(|player| club.credit(player, 1000))).await;

    for (canceller, at_the_court, reason) in [
        (&ben, false, "cancelled_by_player"),
        (&manager, false, "cancelled_by_manager"),
        (&manager, true, "cancelled_by_manager"),
    ] {
        let game = accept(&ben, &post(&ann, "18:00-19:00").await).await.expect(200);
        balance_comes_to(&ben, 400).await;
        cancel(&cat, &game).await.refused(403, "forbidden");
        let booking = format!("/bookings/{}/cancel", text(&game["bookingId"]));
        canceller
            .act(if at_the_court { booking } else { path(&game, "/cancel") })
            .await
            .expect(200);

        assert_eq!(becomes(&ann, &game, "CANCELLED").await["reason"], reason);
        cancel(&ann, &game).await.refused(409, "already_cancelled");
        schedule_comes_to(&club, &day(2), 0).await;
        join_all([&ann, &ben].map(|player| balance_comes_to(player, 1000))).await;
    }
}

async fn a_lock_ends_what_a_member_owns_or_joined(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben] = players(&club).await;
    let owned = post(&ben, "08:00-09:00").await;
    let game = accept(&ben, &post(&ann, "10:00-11:00").await).await.expect(200);
    let doubles = post_with(&ann, "12:00-13:00", json!({"players": 4})).await;
    accept(&ben, &doubles).await.expect(200);

    for action in ["lock", "unlock"] {
        club.operator.act(format!("/members/{}/{action}", ben.id)).await.expect(200);
    }
    let afterwards = post(&ben, "14:00-15:00").await;
    for request in [&owned, &game] {
        assert_eq!(becomes(&ann, request, "CANCELLED").await["reason"], "member_locked");
    }
    assert_eq!(ann.until(path(&doubles, ""), "partners", json!([])).await["state"], "OPEN");
    schedule_comes_to(&club, &day(2), 0).await;
    assert_eq!(get(&ann, &afterwards).await["state"], "OPEN");

    club.operator.delete(format!("/members/{}", ben.id)).await.expect(204);
    assert_eq!(becomes(&ann, &afterwards, "CANCELLED").await["reason"], "member_erased");
}

async fn posts_that_race_with_a_clubs_lock_do_not_stay_open(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let ann = club.player().await;
    let mut posted = vec![post(&ann, "18:00-21:00").await];
    let post_until_refused = async |_| {
        let mut posted = vec![];
        for _ in 0..200 {
            let answer = ann.post(REQUESTS, offer("18:00-21:00", json!({}))).await;
            if answer.status == 403 {
                break;
            }
            posted.push(answer.expect(201));
        }
        posted
    };
    let lock = club.operator.act(club.path("/lock")).into_future();
    let (racing, locked) = futures::join!(join_all((0..16).map(post_until_refused)), lock);
    locked.expect(200);

    posted.extend(racing.concat());
    for request in &posted {
        assert_eq!(becomes(&club.operator, request, "CANCELLED").await["reason"], "club_locked");
    }
}

async fn bookings_end_the_requests_that_they_leave_no_time_for(backend: Backend) {
    let club = club_with_courts(backend, 2, 0).await;
    let [ann, ben] = players(&club).await;
    let (narrow, wide) = (post(&ann, "18:00-19:30").await, post(&ann, "18:00-20:00").await);

    accept(&ann, &post(&ben, "18:00-19:00").await).await.expect(200);
    assert_eq!(becomes(&ann, &narrow, "CANCELLED").await["reason"], "booked_elsewhere");
    assert_eq!(get(&ann, &wide).await["state"], "OPEN");

    ann.post("/bookings", window(&day(2), "19:30", "20:00")).wait().await.expect(201);
    assert_eq!(becomes(&ann, &wide, "CANCELLED").await["reason"], "booked_elsewhere");
}

async fn an_open_request_expires_and_a_game_under_way_stays(backend: Backend) {
    let app = backend.app_at("2027-07-06T17:55:00+02:00").await;
    let club = app.club().await;
    club.court(0).await;
    let [ann, ben, cat] = players(&club).await;
    let today = || json!({"date": "2027-07-06"});
    let short = post_with(&cat, "18:00-19:00", today()).await;
    let long = post_with(&cat, "18:00-21:00", today()).await;
    let game = accept(&ben, &post_with(&ann, "18:00-19:00", today()).await).await.expect(200);

    app.set_clock("2027-07-06T18:01:00+02:00");
    assert_eq!(becomes(&cat, &short, "CANCELLED").await["reason"], "expired");
    cancel(&ben, &game).await.refused(409, "already_started");
    assert_eq!(times(&accept(&ann, &long).await.expect(200)), "19:00-20:00");
}
