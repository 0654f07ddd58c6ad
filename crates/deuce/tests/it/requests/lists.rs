use super::*;

on_both_backends!(
    the_board_shows_what_the_caller_may_accept_and_follows_every_change,
    the_board_pages_past_long_runs_of_the_callers_own,
    mine_covers_owned_and_joined_by_date_and_state,
);

async fn listed(viewer: &Client, query: &str) -> Vec<String> {
    viewer.items(format!("{REQUESTS}?{query}")).await.iter().map(times).collect()
}

async fn the_board_shows_what_the_caller_may_accept_and_follows_every_change(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let (ann, ben) = (club.player_with(json!({"level": 6.5})).await, club.player().await);
    let for_all = post(&ann, "08:00-09:00").await;
    let for_the_strong = post_with(&ann, "10:00-11:00", json!({"minLevel": 5})).await;
    let for_friends = post_with(&ann, "12:00-13:00", json!({"favouritesOnly": true})).await;

    assert_eq!(ben.items(REQUESTS).await, std::slice::from_ref(&for_all));
    assert_eq!(for_all["ownerLevel"], 6.5);
    assert!(ann.items(REQUESTS).await.is_empty());
    assert!(backend.club().await.player().await.items(REQUESTS).await.is_empty());
    accept(&ben, &for_the_strong).await.refused(403, "level_out_of_range");
    accept(&ben, &for_friends).await.refused(403, "favourites_only");

    club.operator.patch(format!("/members/{}", ben.id), json!({"level": 5})).await.expect(200);
    ann.patch(format!("/members/{}", ann.id), json!({"favourites": [ben.id]})).await.expect(200);
    assert_eq!(listed(&ben, "state=OPEN").await, ["08:00-09:00", "10:00-11:00", "12:00-13:00"]);
    cancel(&ann, &for_all).await.expect(200);
    accept(&ben, &for_friends).await.expect(200);
    assert_eq!(listed(&ben, &format!("from={0}&to={0}", day(2))).await, ["10:00-11:00"]);
    for other_days in [format!("from={}", day(3)), format!("to={}", day(1))] {
        assert!(listed(&ben, &other_days).await.is_empty());
    }
    ben.get(format!("{REQUESTS}?state=ACCEPTED")).await.refused(422, "invalid_value");
}

async fn the_board_pages_past_long_runs_of_the_callers_own(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben] = players(&club).await;
    for _ in 0..5 {
        join_all((0..42).map(|_| post(&ben, "10:00-11:00"))).await;
    }
    join_all(["08:00-09:00", "12:00-13:00", "14:00-15:00"].map(|times| post(&ann, times))).await;

    assert_eq!(listed(&ben, "limit=2").await, ["08:00-09:00", "12:00-13:00"]);
    let first = ben.get(format!("{REQUESTS}?limit=2")).await.expect(200);
    let rest = ben.get(format!("{REQUESTS}?cursor={}", text(&first["nextCursor"]))).await.body;
    assert_eq!(
        (times(&rest["items"][0]), &rest["nextCursor"]),
        ("14:00-15:00".into(), &Value::Null)
    );
    assert_eq!(listed(&ann, "limit=500").await.len(), 210);
}

async fn mine_covers_owned_and_joined_by_date_and_state(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben] = players(&club).await;
    post(&ben, "06:00-07:00").await;
    accept(&ann, &post(&ben, "08:00-10:00").await).await.expect(200);
    post_with(&ann, "12:00-13:00", json!({"date": day(3)})).await;

    let (joined, owned) = ("08:00-09:00", "12:00-13:00");
    for (filter, expected) in [
        (String::new(), vec![owned, joined]),
        (format!("&from={}", day(2)), vec![joined, owned]),
        (format!("&to={}", day(2)), vec![joined]),
        ("&state=OPEN".to_owned(), vec![owned]),
        ("&state=ACCEPTED".to_owned(), vec![joined]),
    ] {
        assert_eq!(listed(&ann, &format!("mine=true{filter}")).await, expected, "{filter}");
    }
}
