use super::*;

fn posting(post: Post) -> Scenario<Request> {
    given(NOW, []).when(Command::Post(post))
}

#[test]
fn a_request_opens_or_ends_with_the_courts_answer() {
    let posted = || posting(post("18:00-21:00")).then(&["RequestInitiated"]);
    posted().when(checked(1, None)).then(&["RequestOpened"]).when(checked(1, None)).then(&[]);
    let refused = posted().when(checked(1, Some("no_court_free"))).then(&["RequestCancelled"]);
    assert_eq!(reason(&refused), "no_court_free");
}

#[test]
fn a_window_must_be_ahead_in_order_and_on_the_grid() {
    posting(post("19:00-18:00")).then_refused("reversed_times");
    posting(post("18:10-19:00")).then_refused("off_grid");
    let late = given::<Request>(at("18:01"), []);
    late.when(Command::Post(post("18:00-21:00"))).then_refused("in_the_past");
}

#[test]
fn a_duration_must_fit_the_window_and_the_grid() {
    for (minutes, code) in [(0, "invalid_duration"), (210, "invalid_duration"), (45, "off_grid")] {
        posting(Post { duration_minutes: Some(minutes), ..post("18:00-21:00") }).then_refused(code);
    }
}

#[test]
fn the_usual_duration_is_the_nearest_to_an_hour_that_window_and_rules_allow() {
    let usual = Rules::default();
    for (times, rules, minutes) in [
        ("18:00-21:00", usual, 60),
        ("18:00-18:30", usual, 30),
        ("18:00-21:00", Rules { slot_minutes: 45, ..usual }, 90),
        ("18:00-21:00", Rules { min_duration_minutes: Some(120), ..usual }, 120),
        ("18:00-21:00", Rules { max_duration_minutes: Some(45), ..usual }, 30),
    ] {
        let posted = posting(Post { calendar: Calendar { rules, ..calendar() }, ..post(times) });
        assert_eq!(current(&posted).duration_minutes, minutes, "{times} {rules:?}");
    }
}

#[test]
fn a_refused_change_falls_back_to_the_old_window() {
    let changed = open().when(move_to("08:00-08:30")).then(&["RequestInitiated"]);
    let back = changed.when(checked(2, Some("opening_hours"))).then(&["RequestOpened"]);
    let PartnerRequest { window, duration_minutes, expires_at, .. } = *current(&back);
    assert_eq!((window, duration_minutes, expires_at), (slot("18:00-21:00"), 60, at("20:00")));
    assert_eq!(reason(&back), "opening_hours");
}

#[test]
fn a_late_answer_to_an_earlier_window_is_ignored() {
    open().when(move_to("08:00-09:00")).when(checked(1, None)).then(&[]);
}

#[test]
fn a_request_that_is_being_checked_can_only_be_cancelled() {
    let posted = posting(post("18:00-21:00"));
    let posted = posted.when(move_to("08:00-09:00")).then_refused("request_busy");
    let posted = posted.when(accept(2)).then_refused("request_busy");
    posted.when(cancel(OWNER)).then(&["RequestCancelled"]).when(checked(1, None)).then(&[]);
}

#[test]
fn a_window_that_others_have_joined_stays() {
    let joined = open_with(doubles()).when(accept(2));
    joined.when(move_to("08:00-09:00")).then_refused("players_joined");
}
