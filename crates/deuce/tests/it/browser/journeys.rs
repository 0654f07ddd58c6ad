//! What people do, in Chromium.

use std::{path::Path, process::Stdio};

use deuce_testkit::{OPERATOR_EMAIL, PASSWORD, day, text, window};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    sync::Mutex,
};

use super::{driver::Browser, named, request_by};
use crate::app::{Backend, binary, run};

const GERMAN_EXCEL: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/browser/german-excel.csv");

/// Several Chromiums at once starve each other, and the other tests, of two cores.
fn in_turn(journey: impl Future<Output = ()>) {
    static TURN: Mutex<()> = Mutex::const_new(());
    run(async {
        let _turn = TURN.lock().await;
        journey.await;
    });
}

#[test]
fn a_manager_sets_up_a_club_and_imports_a_spreadsheet() {
    in_turn(async {
        let folder = tempfile::tempdir().unwrap();
        let mut deuce = Command::new(binary());
        deuce
            .env_clear()
            .args(["serve", "--log=error", "--listen=127.0.0.1:0", "--data-dir"])
            .arg(folder.path());
        let mut deuce = deuce.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut printed = BufReader::new(deuce.stdout.take().unwrap()).lines();
        let hint = printed.next_line().await.unwrap().unwrap();
        let (site, token) = hint.rsplit(' ').next().unwrap().split_once("/setup").unwrap();

        let browser = Browser::start(site).await;
        browser.open(&format!("/setup{token}")).await;
        browser.fill("Your name", "Mo Example").await;
        browser.fill("E-mail address", OPERATOR_EMAIL).await;
        browser.fill("Password", PASSWORD).await;
        browser.tap("Create my account").await;
        browser.fill("Name of the club", "TC Musterstadt").await;
        browser.fill("Number of courts", "3").await;
        browser.fill("Price per hour", "12,50").await;
        browser.fill("Book days ahead", "14").await;
        browser.tap("Create the club").await;
        browser.sees("Your club is ready").await;

        browser.tap("Import your member list").await;
        browser.choose_file(Path::new(GERMAN_EXCEL)).await;
        let preview = browser.sees("Jörg Weiß").await;
        assert!(preview.contains("4 Mar 1971") && preview.contains("€1,234.56"), "{preview}");
        browser.tap("Import 5 members").await;
        browser.sees("The import is finished").await;
        browser.sees("€1,242.06").await;
        browser.tap("See the members").await;
        browser.tap("Renée de la Cruz, Jr.").await;
        browser.tap("Wallet").await;
        browser.sees("−€5.00").await;
        browser.tap("Courts").await;
        assert_eq!(
            browser.sees("Court 3").await.matches("07:00–22:00 · €12.50 an hour").count(),
            3
        );
        browser.tap("Settings").await;
        browser.sees("Booking rules").await;
        assert_eq!(
            browser.run("return document.querySelector('[name=advanceDays]').value").await,
            "14"
        );
        assert_eq!(browser.complaints().await, [""; 0]);
    });
}

#[test]
fn two_players_meet_and_the_first_sees_the_court_appear() {
    in_turn(async {
        let club = Backend::Embedded.club().await;
        club.court_with(json!({"name": "Court 3", "pricePerHour": 1200})).await;
        let (ada, ben) = (named(&club, "Ada Example").await, named(&club, "Ben Example").await);
        let (hers, his) = tokio::join!(Browser::of(&ada), Browser::of(&ben));
        his.sees("Nobody else is looking yet").await;

        for tap in ["Find a partner", "Tomorrow", "Post the request"] {
            hers.tap(tap).await;
        }
        hers.sees("Looking for 1 player").await;
        hers.run("window.neverReloaded = true").await;

        his.tap("Ada Example").await;
        assert!(his.sees("Your share").await.contains("€6.00"));
        his.tap("Accept and book").await;
        his.sees("Court 3, 18:00").await;

        hers.sees("Court 3, 18:00").await;
        hers.sees("Ben Example").await;
        assert_eq!(hers.run("return window.neverReloaded").await, true);
        ada.until(format!("/wallets/{}", ada.id), "balance", 4400).await;

        his.tap("Show the booking").await;
        his.tap("Cancel the game").await;
        his.tap("Yes, cancel it").await;
        hers.sees("A player cancelled").await;
        assert_eq!([hers.complaints().await, his.complaints().await].concat(), [""; 0]);
    });
}

#[test]
fn a_member_named_script_is_text_everywhere() {
    const NAME: &str = "<script>alert(1)</script>\"'><img src=x>";
    in_turn(async {
        let club = Backend::Embedded.club().await;
        let court = club.court_with(json!({"name": NAME, "pricePerHour": 1200})).await;
        let (manager, member) = (club.manager().await, named(&club, NAME).await);
        club.credit(&manager, 5000).await;
        let mut game = window(&day(2), "10:00", "11:00");
        game["players"] = json!([manager.id]);
        let game = text(&member.post("/bookings", game).wait().await.expect(201)["bookingId"]);
        member
            .post("/transfers", json!({"to": manager.id, "amount": 100}))
            .wait()
            .await
            .expect(201);
        manager.post(club.path("/news"), json!({"title": NAME, "body": NAME})).await.expect(201);

        let browser = Browser::of(&manager).await;
        for page in [
            request_by(&member).await,
            "/".to_owned(),
            "/games".to_owned(),
            format!("/games/{game}"),
            format!("/book?date={}&start=12:00&court={court}&player={}", day(2), member.id),
            "/wallet".to_owned(),
            "/wallet/send?search=%3Cscript%3E".to_owned(),
            "/profile/favourites?search=script".to_owned(),
            "/notifications".to_owned(),
            "/news".to_owned(),
            club.path("/members"),
            club.path(&format!("/members/{}", member.id)),
            club.path(&format!("/wallets/{}", member.id)),
            club.path(&format!("/schedule?date={}", day(2))),
            club.path("/money?search=script"),
            club.path("/courts"),
        ] {
            browser.open(&page).await;
            browser.sees(NAME).await;
            let found = "return [document.querySelectorAll('script, main img').length, \
                document.documentElement.scrollWidth]";
            assert_eq!(browser.run(found).await, json!([1, 375]), "scripts and width of {page}");
        }
        assert_eq!(browser.complaints().await, [""; 0]);
    });
}
