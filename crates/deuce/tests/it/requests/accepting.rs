use super::*;

on_both_backends!(
    of_twenty_who_accept_at_once_one_wins,
    times_can_be_chosen_but_not_ones_own_or_another_clubs_request,
    of_two_pairs_and_one_court_the_loser_pays_nothing,
    a_partner_who_cannot_pay_reopens_the_request_and_an_owner_ends_it,
    doubles_fill_seat_by_seat,
);

async fn of_twenty_who_accept_at_once_one_wins(backend: Backend) {
    let club = club_with_courts(backend, 2, 0).await;
    let (ann, rivals) = (club.player().await, club.players(20).await);
    let request = post(&ann, "18:00-21:00").await;

    let answers = join_all(rivals.iter().map(|it| accept(it, &request).into_future())).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 409).count(), 19);
    let winner = answers.iter().position(|answer| answer.status == 200).unwrap();
    let game = &answers[winner].body;
    assert_eq!([outcome(game), times(game)], ["ACCEPTED", "18:00-19:00"]);
    assert_eq!(game["partner"], rivals[winner].id);
    let booking = &schedule_comes_to(&club, &day(2), 1).await[0];
    assert_eq!(
        (&booking["bookingId"], &booking["courtId"]),
        (&game["bookingId"], &game["courtId"])
    );
}

async fn times_can_be_chosen_but_not_ones_own_or_another_clubs_request(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let ([ann, ben], stranger) = (players(&club).await, backend.club().await.player().await);
    let request = post(&ann, "18:00-21:00").await;
    accept(&ann, &request).await.refused(403, "own_request");
    accept(&stranger, &request).await.refused(403, "other_club");

    let choose = |body| ben.post(path(&request, "/accept"), body).wait();
    choose(json!({"startTime": "19:00"})).await.refused(400, "malformed");
    choose(offer("20:30-21:30", json!({}))).await.refused(422, "outside_window");
    let game = choose(offer("19:30-21:00", json!({}))).await.expect(200);
    assert_eq!([outcome(&game), times(&game)], ["ACCEPTED", "19:30-21:00"]);
}

async fn of_two_pairs_and_one_court_the_loser_pays_nothing(backend: Backend) {
    let club = club_with_courts(backend, 1, 1200).await;
    let all = club.players(4).await;
    join_all(all.iter().map(|player| club.credit(player, 1000))).await;
    let requests = join_all(all.chunks(2).map(|pair| post(&pair[0], "18:00-19:00"))).await;

    let accepts = all.chunks(2).zip(&requests).map(|(pair, it)| accept(&pair[1], it).into_future());
    let mut outcomes: Vec<_> = join_all(accepts).await.iter().map(|it| outcome(&it.body)).collect();
    for (index, player) in all.iter().enumerate() {
        balance_comes_to(player, if outcomes[index / 2] == "ACCEPTED" { 400 } else { 1000 }).await;
    }
    outcomes.sort();
    assert_eq!(outcomes, ["ACCEPTED", "CANCELLED no_court_free"]);
}

async fn a_partner_who_cannot_pay_reopens_the_request_and_an_owner_ends_it(backend: Backend) {
    let club = club_with_courts(backend, 1, 1200).await;
    let [ann, ben] = players(&club).await;
    club.credit(&ann, 600).await;
    club.credit(&ben, 599).await;

    let anns = accept(&ben, &post(&ann, "18:00-21:00").await).await.expect(200);
    assert_eq!(
        (outcome(&anns), &anns["partner"]),
        ("OPEN insufficient_funds".into(), &Value::Null)
    );
    assert!(ben.items(format!("{REQUESTS}?mine=true")).await.is_empty());
    balance_comes_to(&ann, 600).await;

    let bens = accept(&ann, &post(&ben, "08:00-09:00").await).await.expect(200);
    assert_eq!(outcome(&bens), "CANCELLED insufficient_funds");
    balance_comes_to(&ann, 600).await;
    schedule_comes_to(&club, &day(2), 0).await;
}

async fn doubles_fill_seat_by_seat(backend: Backend) {
    let club = club_with_courts(backend, 1, 0).await;
    let [ann, ben, cat, dan, eve] = players(&club).await;
    let request = post_with(&ann, "18:00-21:00", json!({"players": 4})).await;
    for player in [&ben, &cat] {
        assert_eq!(accept(player, &request).await.expect(200)["state"], "OPEN");
    }
    cancel(&ben, &request).await.refused(403, "forbidden");
    ben.act(path(&request, "/leave")).await.expect(200);
    accept(&dan, &request).await.expect(200);

    let game = accept(&eve, &request).await.expect(200);
    assert_eq!(outcome(&game), "ACCEPTED");
    assert_eq!(game["partners"], json!([cat.id, dan.id, eve.id]));
    assert_eq!(cat.items(format!("{REQUESTS}?mine=true")).await, [game]);
    assert!(ben.items(format!("{REQUESTS}?mine=true")).await.is_empty());
}
