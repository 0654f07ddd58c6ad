//! What the runtime does alike for every service, tried on the member service.

use deuce_testkit::{Answer, text};
use futures::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::app::Backend;

on_both_backends!(
    a_repeat_changes_nothing_and_gets_the_first_outcome,
    simultaneous_repeats_act_once,
    a_key_belongs_to_one_caller_and_one_request,
    a_refusal_stays_the_outcome_of_its_key,
    a_stale_if_match_changes_nothing,
    a_list_shows_the_write_just_made_and_pages_without_gaps,
    bad_input_is_refused_by_name,
);

async fn a_repeat_changes_nothing_and_gets_the_first_outcome(backend: Backend) {
    let club = backend.club().await;
    let rename = |name| club.operator.patch(club.path(""), json!({"name": name}));
    let first = rename("First").key(&club.id).await;
    rename("Second").await.expect(200);
    let again = rename("First").key(&club.id).await;

    assert!(again.was_replayed() && !first.was_replayed());
    assert_eq!((again.header("etag"), &again.body), (first.header("etag"), &first.body));
    assert_eq!(club.operator.get(club.path("")).await.expect(200)["name"], "Second");
}

async fn simultaneous_repeats_act_once(backend: Backend) {
    let club = backend.club().await;
    let add = || {
        club.operator
            .post(club.path("/members"), json!({"name": "Ada", "memberNumber": "7"}))
            .key(&club.id)
    };
    let answers: Vec<Answer> = join_all((0..10).map(|_| add().into_future())).await;

    assert_eq!(answers.iter().filter(|answer| !answer.was_replayed()).count(), 1);
    assert!(
        answers.iter().all(|answer| answer.status == 201 && answer.body == answers[0].body),
        "{answers:?}"
    );
    assert_eq!(club.operator.items(club.path("/members")).await.len(), 1);
}

async fn a_key_belongs_to_one_caller_and_one_request(backend: Backend) {
    let club = backend.club().await;
    let (one, other) = (club.manager().await, club.manager().await);
    one.post(club.path("/members"), json!({"name": "Ada"})).key("k").await.expect(201);

    one.post(club.path("/members"), json!({"name": "Ben"}))
        .key("k")
        .await
        .refused(422, "idempotency_key_reused");
    one.act(club.path("/lock")).key("k").await.refused(422, "idempotency_key_reused");
    assert!(
        !other.post(club.path("/members"), json!({"name": "Ada"})).key("k").await.was_replayed()
    );
    assert_eq!(one.items(club.path("/members")).await.len(), 4);
}

async fn a_refusal_stays_the_outcome_of_its_key(backend: Backend) {
    let club = backend.club().await;
    let (manager, member) = (club.manager().await, club.player().await);
    let path = |action| format!("/members/{}/{action}", member.id);
    manager.act(path("lock")).await.expect(200);
    manager.act(path("approve")).key("k").await.refused(409, "wrong_state");
    manager.act(path("unlock")).await.expect(200);

    let again = manager.act(path("approve")).key("k").await;
    assert!(again.was_replayed());
    again.refused(409, "wrong_state");
}

async fn a_stale_if_match_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    let seen = club.operator.get(club.path("")).await.header("etag").to_owned();
    let rename =
        |name| club.operator.patch(club.path(""), json!({"name": name})).header("If-Match", &seen);

    assert_eq!(rename("First").await.header("etag"), "\"2\"");
    rename("Second").await.refused(412, "stale_version");
    assert_eq!(club.operator.get(club.path("")).await.expect(200)["name"], "First");
}

async fn a_list_shows_the_write_just_made_and_pages_without_gaps(backend: Backend) {
    let club = backend.club().await;
    for count in 1..=7 {
        club.operator.post(club.path("/members"), json!({"name": "Same Name"})).await.expect(201);
        assert_eq!(club.operator.items(club.path("/members")).await.len(), count);
    }
    let (mut paged, mut cursor) = (vec![], String::new());
    for expected in [3, 3, 1] {
        let page =
            club.operator.get(club.path(&format!("/members?limit=3{cursor}"))).await.expect(200);
        assert_eq!(
            (page["items"].as_array().unwrap().len(), page["nextCursor"].is_null()),
            (expected, expected == 1)
        );
        paged.extend(page["items"].as_array().unwrap().clone());
        cursor = format!("&cursor={}", page["nextCursor"].as_str().unwrap_or_default());
    }
    assert_eq!(paged, club.operator.items(club.path("/members")).await);
}

async fn bad_input_is_refused_by_name(backend: Backend) {
    let club = backend.club().await;
    let send = |body: String| {
        club.operator.call(Method::POST, "/clubs").with(|request| request.body(body))
    };
    let with = |field: &str, value| {
        let mut body = json!({"name": "A", "timeZone": "UTC", "currency": "EUR"});
        body[field] = value;
        body.to_string()
    };
    for (body, status, code, named) in [
        ("{".to_owned(), 400, "malformed", "JSON"),
        (r#"{"name": "A", "currency": "EUR"}"#.to_owned(), 400, "malformed", "timeZone"),
        (with("name", json!(7)), 400, "malformed", "name"),
        (with("timeZone", json!("Mars/Olympus")), 422, "invalid_value", "timeZone"),
        (with("name", json!("nul\0")), 422, "invalid_value", "name"),
        (with("name", json!("x".repeat(1 << 20))), 413, "too_large", "1048576"),
    ] {
        let detail = send(body).await.refused(status, code);
        assert!(detail.contains(named), "{detail}");
    }
    for (query, named) in [
        ("limit=501", "limit"),
        ("limit=x", "limit"),
        ("cursor=!", "cursor"),
        ("search=%00", "NUL"),
    ] {
        let detail = text(
            &club.operator.get(club.path(&format!("/members?{query}"))).await.expect(422)["detail"],
        );
        assert!(detail.contains(named), "{detail}");
    }
    club.operator.get("/clubs/7").await.refused(404, "not_found");
}
