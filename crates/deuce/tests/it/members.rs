use deuce_runtime::{digest, ports::Record};
use deuce_testkit::{Club, PASSWORD, text};
use serde_json::json;
use uuid::Uuid;

use crate::app::Backend;

on_both_backends!(
    a_registration_waits_for_approval_unless_the_club_is_open,
    a_family_shares_an_address_in_any_case,
    a_manager_covers_their_club_and_those_below,
    contact_data_is_for_managers_only,
    a_member_with_the_longest_texts_is_listed,
    a_lock_or_a_lost_role_stops_tokens_already_issued,
    user_names_and_member_numbers_are_unique_until_given_up,
    a_user_name_that_a_crash_left_claimed_goes_to_one_member,
    changing_a_password_needs_the_old_one_and_ends_sessions,
    no_refresh_outlasts_a_sign_out_that_races_with_it,
    an_erased_member_is_gone,
    nobody_is_born_in_the_future,
    the_questionnaire_sets_a_level,
    favourites_are_members_of_the_same_club,
);

async fn a_registration_waits_for_approval_unless_the_club_is_open(backend: Backend) {
    let club = backend.club().await;
    let (guest, email) = (club.operator.anonymous(), format!("{}@example.org", club.id));
    let register = |club: &Club, email: &str| {
        let body = json!({"clubId": club.id, "name": "Ada", "email": email, "password": PASSWORD, "role": "operator"});
        guest.post("/auth/register", body)
    };
    let ada = register(&club, &email).await.expect(201);
    assert_eq!((&ada["state"], &ada["role"]), (&json!("PENDING"), &json!("member")));
    guest.login(&email, PASSWORD).await.refused(403, "member_pending");
    club.operator.act(format!("/members/{}/approve", text(&ada["memberId"]))).await.expect(200);
    guest.login(&email, PASSWORD).await.expect(200);

    let open = Club::found_with(&club.operator, json!({"joinPolicy": "open"})).await;
    assert_eq!(register(&open, "ben@example.org").await.expect(201)["state"], "ACTIVE");
}

async fn a_family_shares_an_address_in_any_case(backend: Backend) {
    let club = backend.club().await;
    let email = format!("Ann.{}@Example.org", club.id);
    let mother = club.player_with(json!({"email": email, "password": "the mother's"})).await;
    let son = club.player_with(json!({"email": email, "password": "the son's own"})).await;
    assert_eq!(
        son.login(&email.to_lowercase(), "the mother's").await.expect(200)["memberId"],
        mother.id
    );
    assert_eq!(son.get("/me").await.expect(200)["memberId"], son.id);

    let twin = json!({"name": "Twin", "email": email, "password": "the son's own"});
    let twin = club.operator.post(club.path("/members"), twin).await.expect(201);
    let user_name = text(&twin["userName"]);
    assert!(
        son.login(&email, "the son's own")
            .await
            .refused(409, "ambiguous_login")
            .contains(&user_name)
    );
    assert_eq!(
        son.login(&user_name, "the son's own").await.expect(200)["memberId"],
        twin["memberId"]
    );
    assert_eq!(
        son.login(&email, "wrong").await.expect(401),
        son.login("nobody@example.org", "wrong").await.expect(401)
    );
}

async fn a_manager_covers_their_club_and_those_below(backend: Backend) {
    let federation = backend.club().await;
    let president = federation.manager().await;
    let club = Club::found_with(&president, json!({"parentId": federation.id})).await;
    let manager = club.manager().await;

    assert_eq!(president.items("/clubs").await.len(), 2);
    assert_eq!(manager.items("/clubs").await[0]["parentId"], federation.id);
    manager.get(federation.path("/members")).await.refused(403, "forbidden");
    manager.act(format!("/members/{}/lock", president.id)).await.refused(403, "forbidden");
    manager
        .post(club.path("/members"), json!({"name": "A", "role": "operator"}))
        .await
        .refused(403, "forbidden");
    president
        .post("/clubs", json!({"name": "A", "timeZone": "UTC", "currency": "EUR"}))
        .await
        .refused(403, "forbidden");
}

/// PostgreSQL refuses an index entry of over 2,704 bytes, unless it can pack it.
async fn a_member_with_the_longest_texts_is_listed(backend: Backend) {
    let club = backend.club().await;
    let scattered = |first: u32, among: u32, count: u32| -> String {
        let signs = (0..count)
            .map(|at| first + Uuid::new_v5(&Uuid::nil(), &at.to_be_bytes()).as_fields().0 % among);
        signs.filter_map(char::from_u32).collect()
    };
    let (name, number) = (scattered(0x20000, 0xa000, 200), scattered(0x30000, 0x2000, 200));
    let email = scattered('a'.into(), 26, 242) + "@example.org";
    let member = json!({"name": name, "memberNumber": number, "email": email});
    club.operator.post(club.path("/members"), member).await.expect(201);
    let found = club.operator.items(club.path(&format!("/members?search={}", &email[..20]))).await;
    assert_eq!(Vec::from_iter(found.iter().map(|member| text(&member["name"]))), [name]);
}

async fn contact_data_is_for_managers_only(backend: Backend) {
    let club = backend.club().await;
    let ada = club
        .player_with(json!({"name": "Ada 100%", "birthDate": "1971-03-04", "memberNumber": "0007"}))
        .await;
    let ben = club.player_with(json!({"name": "Ben"})).await;

    let full = &club.operator.items(club.path("/members?search=0007")).await[0];
    assert_eq!((&full["email"], &full["birthDate"]), (&json!(ada.email), &json!("1971-03-04")));
    let seen = ben.items(club.path("/members?search=%25")).await;
    assert_eq!(seen, [ben.get(format!("/members/{}", ada.id)).await.expect(200)]);
    assert_eq!(seen, ben.items(club.path(&format!("/members?ids={}", ada.id))).await);
    assert_eq!(seen[0]["name"], "Ada 100%");
    assert!(
        ["email", "birthDate", "memberNumber", "userName"]
            .iter()
            .all(|field| seen[0][field].is_null())
    );
    assert!(ben.items(club.path("/members?search=example.org")).await.is_empty());
    ben.patch(format!("/members/{}", ben.id), json!({"role": "manager"}))
        .await
        .refused(403, "forbidden");
}

async fn a_lock_or_a_lost_role_stops_tokens_already_issued(backend: Backend) {
    let club = backend.club().await;
    let (manager, ada) = (club.manager().await, club.player().await);
    for (path, code) in
        [(format!("/members/{}", ada.id), "member_locked"), (club.path(""), "club_locked")]
    {
        manager.act(format!("{path}/lock")).await.expect(200);
        ada.get("/me").await.refused(403, code);
        ada.login(&ada.email, PASSWORD).await.refused(403, code);
        manager.act(format!("{path}/unlock")).await.expect(200);
        ada.get("/me").await.expect(200);
    }
    club.operator
        .patch(format!("/members/{}", manager.id), json!({"role": "member"}))
        .await
        .expect(200);
    manager.act(club.path("/lock")).await.refused(403, "forbidden");
}

async fn user_names_and_member_numbers_are_unique_until_given_up(backend: Backend) {
    let (club, other) = (backend.club().await, backend.club().await);
    let add = |club: &Club, body| club.operator.post(club.path("/members"), body);
    let ada = add(&club, json!({"name": "Ada", "memberNumber": "7", "userName": club.id}))
        .await
        .expect(201);

    assert!(
        add(&club, json!({"name": "Ben", "memberNumber": "7"}))
            .await
            .refused(409, "already_taken")
            .contains("memberNumber")
    );
    add(&other, json!({"name": "Ben", "userName": club.id.to_uppercase()}))
        .await
        .refused(409, "already_taken");
    add(&other, json!({"name": "Ben", "memberNumber": "7"})).await.expect(201);
    club.operator
        .patch(format!("/members/{}", text(&ada["memberId"])), json!({"memberNumber": null}))
        .await
        .expect(200);
    add(&club, json!({"name": "Ben", "memberNumber": "7"})).await.expect(201);
}

async fn a_user_name_that_a_crash_left_claimed_goes_to_one_member(backend: Backend) {
    let app = backend.app_at("2027-03-01T12:00:00Z").await;
    let (club, crashed) = (app.club().await, Uuid::new_v4());
    let key = format!("claim/{}", digest(&[b"userName", b"", b"ada"]));
    let claim = Record::json(key, &json!({"member": crashed, "since": app.clock.now()}), None);
    let store = app.storage.open_beside().await.unwrap().store("member");
    store.put_records(&[claim.unwrap()]).await.unwrap();

    let add = async |id: Uuid| {
        let item = json!({"memberId": id, "add": {"name": "Ada", "userName": "ada"}});
        let answer = club.operator.post(club.path("/member-imports"), json!({"members": [item]}));
        answer.await.expect(200)["items"][0].take()
    };
    assert_eq!(add(Uuid::new_v4()).await["reason"], "already_taken");
    app.set_clock("2027-03-01T12:02:00Z");
    let rivals = [crashed, Uuid::new_v4(), Uuid::new_v4(), Uuid::new_v4()];
    let outcomes = futures::future::join_all(rivals.map(&add)).await;
    assert_eq!(outcomes.iter().filter(|it| it["result"] == "CREATED").count(), 1, "{outcomes:?}");
}

async fn changing_a_password_needs_the_old_one_and_ends_sessions(backend: Backend) {
    let ada = backend.club().await.player().await;
    let session = ada.login(&ada.email, PASSWORD).await.expect(200);
    let change = |body| ada.patch(format!("/members/{}", ada.id), body);
    change(json!({"password": "a newer one"})).await.refused(403, "wrong_password");
    change(json!({"password": "short", "currentPassword": PASSWORD}))
        .await
        .refused(422, "invalid_value");
    change(json!({"password": "a newer one", "currentPassword": PASSWORD})).await.expect(200);

    ada.post("/auth/refresh", session).await.refused(401, "invalid_token");
    ada.login(&ada.email, PASSWORD).await.refused(401, "wrong_credentials");
    ada.login(&ada.email, "a newer one").await.expect(200);
}

async fn no_refresh_outlasts_a_sign_out_that_races_with_it(backend: Backend) {
    let ada = backend.club().await.player().await;
    for _ in 0..10 {
        let opened = ada.login(&ada.email, PASSWORD).await.expect(200);
        let session = json!({"refreshToken": opened["refreshToken"]});
        let refresh = ada.post("/auth/refresh", session.clone());
        let (renewed, ended) = tokio::join!(refresh, ada.post("/auth/logout", session));
        ended.expect(204);
        if renewed.status == 200 {
            let next = json!({"refreshToken": renewed.body["refreshToken"]});
            ada.post("/auth/refresh", next).await.refused(401, "invalid_token");
        }
    }
}

async fn an_erased_member_is_gone(backend: Backend) {
    let club = backend.club().await;
    let ada = club.player_with(json!({"memberNumber": "7"})).await;
    ada.delete(format!("/members/{}", ada.id)).await.expect(204);

    ada.get("/me").await.refused(401, "invalid_token");
    ada.login(&ada.email, PASSWORD).await.refused(401, "wrong_credentials");
    club.operator.get(format!("/members/{}", ada.id)).await.refused(404, "unknown_member");
    assert!(club.operator.items(club.path("/members")).await.is_empty());
    club.player_with(json!({"memberNumber": "7"})).await;
}

async fn nobody_is_born_in_the_future(backend: Backend) {
    let club = backend.club().await;
    let (ada, unborn) = (club.player().await, json!({"name": "Ada", "birthDate": "2971-03-04"}));
    let added = club.operator.post(club.path("/members"), unborn.clone()).await;
    for answer in [added, ada.patch(format!("/members/{}", ada.id), unborn).await] {
        assert!(answer.refused(422, "invalid_value").starts_with("birthDate: "));
    }
}

async fn the_questionnaire_sets_a_level(backend: Backend) {
    let club = backend.club().await;
    let ada = club.player().await;
    let question = json!({"text": "Serve?", "answers": [{"text": "Soft", "level": 2}, {"text": "Hard", "level": 7}]});
    club.operator
        .put(club.path("/questionnaire"), json!({"questions": [question, question]}))
        .await
        .expect(200);

    assert_eq!(ada.get(club.path("/questionnaire")).await.expect(200)["questions"][1], question);
    assert_eq!(
        ada.put(format!("/members/{}/answers", ada.id), json!({"answers": [0, 1]}))
            .await
            .expect(200)["level"],
        4.5
    );

    let (own, ben) = (format!("/members/{}", ada.id), club.player().await);
    assert_eq!(ada.get("/me/export").await.expect(200)["member"]["answers"], json!([0, 1]));
    assert!(ben.get(&own).await.expect(200)["answers"].is_null());
    ada.patch(&own, json!({"answers": [0, 2]})).await.refused(422, "invalid_value");
    let cleared = ada.patch(&own, json!({"answers": null})).await.expect(200);
    assert_eq!((&cleared["answers"], &cleared["level"]), (&json!(null), &json!(4.5)));
}

async fn favourites_are_members_of_the_same_club(backend: Backend) {
    let club = backend.club().await;
    let (ada, ben, stranger) =
        (club.player().await, club.player().await, backend.club().await.player().await);
    let choose = |ids| ada.patch(format!("/members/{}", ada.id), json!({"favourites": ids}));
    assert_eq!(choose([&ben.id, &ben.id]).await.expect(200)["favourites"], json!([ben.id]));
    choose([&ben.id, &stranger.id]).await.refused(422, "invalid_value");
}
