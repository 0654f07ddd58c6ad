use std::collections::HashMap;

use super::*;

on_both_backends!(
    two_that_fit_share_a_booking_and_cancelling_either_ends_both,
    a_side_that_cannot_pay_ends_and_the_other_finds_the_next,
    a_pair_without_a_court_waits_until_a_window_moves,
    a_new_level_makes_a_match,
    a_member_with_two_overlapping_requests_gets_one_game,
    doubles_are_made_of_parties_that_add_up_to_four,
    a_burst_ends_in_pairs,
);

pub async fn seek(owner: &Client, times: &str) -> Value {
    post_with(owner, times, json!({"autoMatch": true})).await
}

/// Waits until all are accepted, and expects each booking to have so many of them.
pub async fn all_play_in_groups_of(size: usize, viewer: &Client, requests: &[Value]) {
    let mut bookings = HashMap::<_, usize>::new();
    for request in requests {
        let game = becomes(viewer, request, "ACCEPTED").await;
        *bookings.entry(text(&game["bookingId"])).or_default() += 1;
    }
    assert!(bookings.values().all(|count| *count == size), "{bookings:?}");
}

async fn two_that_fit_share_a_booking_and_cancelling_either_ends_both(backend: Backend) {
    let club = club_with_courts(backend, 1, 1200).await;
    let [ann, ben, cat] = players(&club).await;
    join_all([&ann, &ben].map(|player| club.credit(player, 1000))).await;
    let by_hand = post(&cat, "17:00-22:00").await;

    for cancelling in 0..2 {
        let pair = [seek(&ann, "17:00-20:00").await, seek(&ben, "19:00-22:00").await];
        all_play_in_groups_of(2, &ann, &pair).await;
        for (request, partner) in pair.iter().zip([&ben, &ann]) {
            let game = get(&ann, request).await;
            assert_eq!([times(&game), text(&game["partner"])], ["19:00-20:00", &partner.id]);
            balance_comes_to(partner, 400).await;
        }
        cancel([&ann, &ben][cancelling], &pair[cancelling]).await.expect(200);
        becomes(&ann, &pair[1 - cancelling], "CANCELLED").await;
        schedule_comes_to(&club, &day(2), 0).await;
        join_all([&ann, &ben].map(|player| balance_comes_to(player, 1000))).await;
    }
    assert_eq!(get(&cat, &by_hand).await, by_hand);
}

async fn a_side_that_cannot_pay_ends_and_the_other_finds_the_next(backend: Backend) {
    let club = club_with_courts(backend, 1, 1200).await;
    let [older, ann, younger, ben] = players(&club).await;
    join_all([&ann, &ben].map(|player| club.credit(player, 1000))).await;
    let olders = seek(&older, "08:00-09:00").await;
    let anns = seek(&ann, "08:00-14:00").await;
    let youngers = seek(&younger, "10:00-11:00").await;
    for broke in [&olders, &youngers] {
        assert_eq!(becomes(&ann, broke, "CANCELLED").await["reason"], "insufficient_funds");
    }
    all_play_in_groups_of(2, &ann, &[anns, seek(&ben, "12:00-13:00").await]).await;
    balance_comes_to(&ann, 400).await;
}

async fn a_pair_without_a_court_waits_until_a_window_moves(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben, cat] = players(&club).await;
    cat.post("/bookings", window(&day(2), "18:00", "19:00")).wait().await.expect(201);
    let pair = [seek(&ann, "16:00-19:00").await, seek(&ben, "18:00-21:00").await];
    for request in &pair {
        let reopened = ann.until(path(request, ""), "reason", "no_court_free").await;
        assert_eq!(reopened["state"], "OPEN");
    }
    ben.patch(path(&pair[1], ""), json!({"startTime": "17:00"})).await.expect(200);
    all_play_in_groups_of(2, &ann, &pair).await;
    let steps = history(&ann, &pair[0]).await;
    assert_eq!(steps.iter().filter(|step| *step == "RequestRevertPending").count(), 1);
}

async fn a_new_level_makes_a_match(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben, cat] = players(&club).await;
    let anns = post_with(&ann, "18:00-19:00", json!({"autoMatch": true, "minLevel": 5})).await;
    let bens = seek(&ben, "18:00-21:00").await;
    all_play_in_groups_of(2, &ann, &[bens, seek(&cat, "20:00-21:00").await]).await;

    let cats = seek(&cat, "18:00-19:00").await;
    club.operator.patch(format!("/members/{}", cat.id), json!({"level": 5})).await.expect(200);
    all_play_in_groups_of(2, &ann, &[anns, cats]).await;
}

async fn a_member_with_two_overlapping_requests_gets_one_game(backend: Backend) {
    let club = club_with_courts(backend, 2, 0).await;
    let [ann, ben, cat] = players(&club).await;
    join_all([&ann, &ann].map(|owner| seek(owner, "18:00-19:00"))).await;
    let others = join_all([&ben, &cat].map(|owner| seek(owner, "18:00-19:00"))).await;

    let one_game_and_one_still_looking = || async {
        let mut all = ann.items(format!("{REQUESTS}?mine=true")).await;
        all.extend(join_all(others.iter().map(|request| get(&ann, request))).await);
        let mut states: Vec<_> = all.iter().map(|request| text(&request["state"])).collect();
        states.sort();
        (states == ["ACCEPTED", "ACCEPTED", "CANCELLED", "OPEN"]).then_some(())
    };
    eventually("one pair plays", one_game_and_one_still_looking).await;
    schedule_comes_to(&club, &day(2), 1).await;
}

async fn doubles_are_made_of_parties_that_add_up_to_four(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben, cat, dan] = players(&club).await;
    let seek_three =
        |owner| post_with(owner, "18:00-21:00", json!({"autoMatch": true, "players": 4}));
    let anns = seek_three(&ann).await;
    accept(&ben, &anns).await.expect(200);
    let all = [anns, seek_three(&cat).await, seek_three(&dan).await];
    all_play_in_groups_of(3, &ann, &all).await;
    assert_eq!(get(&dan, &all[2]).await["partners"], json!([ann.id, ben.id, cat.id]));

    cancel(&dan, &all[2]).await.expect(200);
    join_all(all.iter().map(|request| becomes(&ann, request, "CANCELLED"))).await;
}

async fn a_burst_ends_in_pairs(backend: Backend) {
    let club = club_with_courts(backend, 3, 0).await;
    let all = club.players(24).await;
    let requests = join_all(all.iter().map(|owner| seek(owner, "18:00-22:00"))).await;
    all_play_in_groups_of(2, &club.operator, &requests).await;
    for request in &requests {
        assert_eq!(get(&club.operator, request).await["version"], 4, "no match was tried in vain");
    }
}
