//! One member's mails go in order. So to show that a mail is not sent, a test causes a later one
//! and waits for that.

use deuce_runtime::Clock;
use deuce_testkit::{Club, Processes, cluster_flags, day, eventually, flag};
use serde_json::json;
use tempfile::TempDir;

use super::{book, cancel, mail_server::MailServer, notifications::kinds};
use crate::app::{App, Backend, binary, run};

on_both_backends!(
    a_cancellation_succeeds_while_the_mail_server_is_down_and_each_player_is_mailed_once_later,
    players_are_reminded_once_of_games_that_still_stand,
    a_refused_mail_holds_up_no_other_and_is_tried_again,
);

const TODAY: &str = "2027-07-06";
const BOOKED: &str = "Court booked";

async fn a_cancellation_succeeds_while_the_mail_server_is_down_and_each_player_is_mailed_once_later(
    backend: Backend,
) {
    let mut server = MailServer::start().await;
    let app = server.app(backend).await;
    let club = app.club().await;
    club.court(1200).await;
    let (ada, ben) = (club.player().await, club.player_with(json!({"name": "Ben Example"})).await);
    let leaver = club.player().await;
    for player in [&ada, &ben, &leaver] {
        club.credit(player, 1200).await;
    }
    let booking = book(&[&ada, &ben], TODAY, 18).await;
    let said = server.text_of(&server.mails(&ada.email, 1).await[0]).await;
    assert!(
        said.contains("Tue 6 Jul, 18:00–19:00") && said.contains("With: Ben Example"),
        "{said}"
    );
    server.mails(&ben.email, 1).await;

    server.stop();
    book(&[&leaver], TODAY, 20).await;
    club.operator.delete(format!("/members/{}", leaver.id)).await.expect(204);
    cancel(&club.operator, &booking).await;
    assert_eq!(kinds(&ada, 2).await, ["booked", "refunded"]);
    let moved = "moved@example.org";
    ben.patch(format!("/members/{}", ben.id), json!({"email": moved})).await.expect(200);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    server.restart(&[]).await;

    ada.until(format!("/wallets/{}", ada.id), "balance", 1200).await;
    book(&[&ada, &ben], TODAY, 19).await;
    assert_eq!(server.headings(&ada.email, 3).await, [BOOKED, "Cancelled and refunded", BOOKED]);
    assert_eq!(server.headings(moved, 2).await, ["Cancelled and refunded", BOOKED]);
    server.mails(&leaver.email, 0).await;
}

async fn players_are_reminded_once_of_games_that_still_stand(backend: Backend) {
    let server = MailServer::start().await;
    let app = server.app(backend).await;
    let london = Club::found_with(&app.operator, json!({"timeZone": "Europe/London"})).await;
    let berlin = app.club().await;
    berlin.court(0).await;
    london.court(0).await;
    let (ada, ben, lou) = (berlin.player().await, berlin.player().await, london.player().await);
    ben.put("/notifications/preferences", json!({"mail": {"reminder": false}})).await.expect(200);
    cancel(&ada, &book(&[&ada], TODAY, 17).await).await;
    book(&[&ada, &ben], TODAY, 18).await;
    book(&[&lou], TODAY, 18).await;
    for (player, count) in [(&ada, 3), (&ben, 1), (&lou, 1)] {
        server.mails(&player.email, count).await;
    }

    app.set_clock("2027-07-06T14:00Z");
    assert_eq!(kinds(&ben, 2).await, ["booked", "reminder"]);
    assert_eq!(server.headings(&ada.email, 4).await[3], "You play soon");
    assert_eq!(kinds(&lou, 1).await, ["booked"]);
    app.set_clock("2027-07-06T15:00Z");
    assert_eq!(kinds(&lou, 2).await, ["booked", "reminder"]);

    book(&[&ada, &ben], "2027-07-07", 18).await;
    assert_eq!(kinds(&ada, 5).await, ["booked", "cancelled", "booked", "reminder", "booked"]);
    assert_eq!(server.headings(&ben.email, 2).await, [BOOKED, BOOKED]);
}

async fn a_refused_mail_holds_up_no_other_and_is_tried_again(backend: Backend) {
    let mut server = MailServer::start().await;
    server.restart(&["--smtp-allowed-recipients=^new@"]).await;
    let app = server.app(backend).await;
    let club = app.club().await;
    club.court(0).await;
    let ada = club.player().await;
    let ben = club.player_with(json!({"email": "new@example.org"})).await;
    book(&[&ada, &ben], TODAY, 18).await;
    server.mails(&ben.email, 1).await;
    // This mail is in a later round, so the round with the refusal is over once it has come.
    book(&[&ben], TODAY, 19).await;
    server.mails(&ben.email, 2).await;
    server.mails(&ada.email, 0).await;

    server.restart(&[]).await;
    app.set_clock("2027-07-06T06:10Z");
    assert_eq!(server.headings(&ada.email, 1).await, [BOOKED]);
}

/// Deletes the deployment's Redis keys, and the bulletin service's PostgreSQL schema.
async fn wipe_the_copies(flags: &[String]) {
    let namespace = flag(flags, "--namespace");
    let mut redis = redis::Client::open(flag(flags, "--redis-url")).unwrap();
    let keys: Vec<String> = redis::Commands::keys(&mut redis, format!("{namespace}:*")).unwrap();
    assert!(redis::Commands::del::<_, usize>(&mut redis, keys).unwrap() > 0);
    let postgres = sqlx::PgPool::connect(flag(flags, "--postgres-url")).await.unwrap();
    let wipe = format!("DROP SCHEMA {namespace}_bulletin CASCADE");
    let dropped =
        || async { sqlx::raw_sql(sqlx::AssertSqlSafe(&*wipe)).execute(&postgres).await.ok() };
    eventually("the schema is dropped", dropped).await;
}

#[test]
fn two_replicas_send_each_mail_once_and_a_wipe_sends_none_again() {
    run(async {
        let server = MailServer::start().await;
        let flags = [cluster_flags(), server.flags()].concat();
        let replica = || App::start_in(TempDir::new().unwrap(), flags.clone(), Clock::default());
        let (first, second) = (replica().await, replica().await);
        let club = first.club().await;
        club.court(0).await;
        let (ada, ben) = (club.player().await, club.player().await);
        for hour in 8..18 {
            book(&[&ada, &ben], &day(2), hour).await;
        }
        server.mails(&ada.email, 10).await;
        server.mails(&ben.email, 10).await;
        drop((first, second));

        wipe_the_copies(&flags).await;
        let (first, _second) = (replica().await, replica().await);
        let mut ada = ada;
        ada.client = first.operator.signed_in(&ada.email, deuce_testkit::PASSWORD).await;
        cancel(&ada, &book(&[&ada, &ben], &day(3), 18).await).await;
        for address in [&ada.email, &ben.email] {
            assert_eq!(server.headings(address, 12).await[10..], [BOOKED, "Cancelled"]);
        }
        assert_eq!(kinds(&ada, 12).await.len(), 12);
    });
}

#[test]
fn turning_mail_on_sends_no_old_news_even_in_a_replay() {
    run(async {
        let (server, flags) = (MailServer::start().await, cluster_flags());
        let mut deployment = Processes::single(binary(), flags.clone()).await;
        let club = Club::found(&deployment.operator().await).await;
        club.court(0).await;
        let ada = club.player().await;
        let booking = book(&[&ada], &day(2), 18).await;

        deployment.all[0].kill();
        wipe_the_copies(&flags).await;
        deployment.all[0].restart_with(|command| _ = command.args(server.flags())).await;
        cancel(&ada, &booking).await;
        assert_eq!(server.headings(&ada.email, 1).await, ["Cancelled"]);
        assert_eq!(kinds(&ada, 2).await, ["booked", "cancelled"]);
    });
}
