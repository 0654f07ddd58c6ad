use deuce_testkit::{Call, Client, Club, PASSWORD, text};
use futures::future::join_all;
use serde_json::{Value, json};

use super::mail_server::{MailServer, SITE};
use crate::app::Backend;

on_both_backends!(
    a_printed_code_sets_a_password_once,
    a_code_dies_with_a_newer_one_a_change_of_the_account_or_time,
    an_invitation_and_a_reset_come_by_mail_and_end_old_sessions,
);

fn redeem(club: &Club, code: &str, password: &str) -> Call {
    club.operator.anonymous().post("/auth/redeem", json!({"code": code, "password": password}))
}

async fn add_member(club: &Club, member: Value) -> String {
    let member = club.operator.post(club.path("/members"), member).await.expect(201);
    format!("/members/{}", text(&member["memberId"]))
}

async fn print_code(manager: &Client, member: &str) -> String {
    text(&manager.act(format!("{member}/invitation-code")).await.expect(201)["code"])
}

async fn a_printed_code_sets_a_password_once(backend: Backend) {
    let club = backend.club().await;
    let (anyone, taken) = (club.operator.anonymous(), club.player().await);
    let public = anyone.get(club.path("/public")).await.expect(200);
    assert_eq!(
        (&public["name"], &public["joinPolicy"]),
        (&json!("Example Club"), &json!("approval"))
    );

    let ben = add_member(&club, json!({"name": "Ben", "email": "ben@example.org"})).await;
    taken.act(format!("{ben}/invitation-code")).await.refused(403, "forbidden");
    assert_eq!(anyone.get("/mail").await.expect(200)["configured"], false);
    club.operator.act(format!("{ben}/invitation-mail")).await.refused(409, "mail_not_configured");

    let code = print_code(&club.operator, &ben).await;
    let user_name = &taken.get("/me").await.expect(200)["userName"];
    let as_another = json!({"code": code, "password": PASSWORD, "userName": user_name});
    anyone.post("/auth/redeem", as_another).await.refused(409, "already_taken");

    let typed = code.to_lowercase().replace('-', " ");
    let passwords = ["first password", "second password", "third password"];
    let answers = join_all(passwords.map(|it| redeem(&club, &typed, it).into_future())).await;
    let won: Vec<_> = answers.iter().zip(passwords).filter(|(it, _)| it.status == 200).collect();
    assert_eq!(won.len(), 1, "{answers:?}");
    anyone.login(&text(&won[0].0.body["userName"]), won[0].1).await.expect(200);
    redeem(&club, &code, PASSWORD).await.refused(403, "invalid_code");
}

async fn a_code_dies_with_a_newer_one_a_change_of_the_account_or_time(backend: Backend) {
    let app = backend.app_at("2027-07-06T06:00Z").await;
    let (club, manager) = (app.club().await, &app.operator);
    let ben = add_member(&club, json!({"name": "Ben"})).await;
    for change in [
        manager.act(format!("{ben}/invitation-code")),
        manager.delete(format!("{ben}/invitation-code")),
        manager.patch(&ben, json!({"email": "ben@example.org"})),
        manager.patch(&ben, json!({"role": "manager"})),
        manager.delete(&ben),
    ] {
        let code = print_code(manager, &ben).await;
        assert!(change.await.status < 300);
        redeem(&club, &code, PASSWORD).await.refused(403, "invalid_code");
    }
    let code = print_code(manager, &add_member(&club, json!({"name": "Cleo"})).await).await;
    app.set_clock("2027-07-20T06:10Z");
    redeem(&club, &code, PASSWORD).await.refused(403, "invalid_code");
}

async fn an_invitation_and_a_reset_come_by_mail_and_end_old_sessions(backend: Backend) {
    let server = MailServer::start().await;
    let app = server.app(backend).await;
    let (club, anyone, address) = (app.club().await, app.operator.anonymous(), "ben@example.org");
    let code_in_mail = async |count| {
        let text = server.text_of(&server.mails(address, count).await[count - 1]).await;
        text.split_once(&format!("{SITE}/redeem?code=")).unwrap().1[..14].to_owned()
    };
    let invite = |member| app.operator.act(format!("{member}/invitation-mail"));
    invite(add_member(&club, json!({"name": "Cleo"})).await).await.refused(409, "no_email");
    let ben = add_member(&club, json!({"name": "Jörg \"B\" <b>, Jr.", "email": address})).await;
    invite(ben.clone()).await.expect(202);
    redeem(&club, &code_in_mail(1).await, PASSWORD).await.expect(200);
    assert_eq!(server.mails(address, 1).await[0]["To"][0]["Name"], "Jörg \"B\" <b>, Jr.");
    let session = anyone.login(address, PASSWORD).await.expect(200);

    for login in ["nobody@example.org", "Ben@Example.org", address] {
        assert_eq!(anyone.post("/auth/reset", json!({"login": login})).await.expect(202), "");
    }
    redeem(&club, &code_in_mail(2).await, "a new password").await.expect(200);
    anyone.post("/auth/refresh", session).await.refused(401, "invalid_token");
    anyone.login(address, PASSWORD).await.expect(401);
    anyone.login(address, "a new password").await.expect(200);

    invite(ben).await.expect(202);
    let (invitation, reset) =
        ("Your invitation to Example Club", "Reset your password for Example Club");
    assert_eq!(server.headings(address, 3).await, [invitation, reset, invitation]);
}
