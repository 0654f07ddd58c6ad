//! Cookies, forged forms, rights and headers.

use futures::future::join_all;

use super::{named, request_by, visitor::Visitor};
use crate::app::Backend;

on_both_backends!(
    parallel_requests_renew_a_session_and_signing_out_ends_it,
    a_form_from_elsewhere_changes_nothing,
    cookies_are_hidden_from_script_and_secure_behind_tls,
    a_shared_link_opens_after_signing_in,
    a_page_shows_no_more_than_the_api_would,
);

async fn parallel_requests_renew_a_session_and_signing_out_ends_it(backend: Backend) {
    let mut visitor = Visitor::of(&backend.club().await.player().await).await;
    visitor.cookies.remove("deuce-access").unwrap();
    let mut tabs = vec![visitor.clone(); 8];
    for page in join_all(tabs.iter_mut().map(|tab| tab.get("/wallet"))).await {
        page.shows("Balance");
    }
    let mut thief = visitor.clone();
    visitor.submit("/profile", "/sign-out", &[]).await.shows("You are signed out");
    assert_eq!(Vec::from_iter(visitor.cookies.keys()), ["deuce-form"]);
    assert_eq!(thief.get("/wallet").await.header("location"), "/sign-in?next=%2Fwallet");
}

async fn a_form_from_elsewhere_changes_nothing(backend: Backend) {
    let club = backend.club().await;
    let (ada, ben) = (club.player().await, club.player().await);
    let (mut hers, mut his) = (Visitor::of(&ada).await, Visitor::of(&ben).await);
    let own = hers.get("/profile").await.form("/profile", &[("name", "Changed")]);
    let foreign = his.get("/profile").await.form("/profile", &[("name", "Changed")]);
    let mut bare = own.clone();
    bare.1.retain(|(name, _)| name != "_token");
    for form in [foreign, bare] {
        assert_eq!(hers.post(&form).await.shows("out of date").status, 403);
    }
    hers.headers.push(("sec-fetch-site", "same-site"));
    assert_eq!(hers.post(&own).await.status, 403);
    assert_eq!(ada.get("/me").await.expect(200)["name"], "Ada Example");

    hers.headers.pop();
    assert_eq!(hers.get("/api/v1/me").await.status, 401, "a cookie is no key to the API");
    assert_eq!(hers.post(&own).await.status, 303);
}

async fn cookies_are_hidden_from_script_and_secure_behind_tls(backend: Backend) {
    let ada = backend.club().await.player().await;
    for scheme in ["http", "https"] {
        let mut visitor = Visitor::new(&ada.url);
        visitor.headers.push(("x-forwarded-proto", scheme));
        let answer = visitor.sign_in(&ada.email, "/sign-in").await;
        let cookies = Vec::from_iter(answer.headers.get_all("set-cookie"));
        assert_eq!(cookies.len(), 2);
        for cookie in cookies.iter().map(|cookie| cookie.to_str().unwrap()) {
            assert!(cookie.contains("; HttpOnly") && cookie.contains("; SameSite=Lax"), "{cookie}");
            assert_eq!(
                [cookie.contains("; Secure"), cookie.starts_with("__Host-")],
                [scheme == "https"; 2]
            );
        }
        let page = visitor.get("/").await;
        let policy = page.shows("Open requests").header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(page.header("cache-control"), "no-store");
    }
}

async fn a_shared_link_opens_after_signing_in(backend: Backend) {
    let club = backend.club().await;
    club.court(0).await;
    let (link, ben) = (request_by(&club.player().await).await, club.player().await);
    let mut visitor = Visitor::new(&ben.url);
    let sign_in = visitor.get(&link).await.header("location").to_owned();
    let refused = visitor.sign_in("nobody@example.org", &sign_in).await;
    refused.shows("do not match").shows("value=\"nobody@example.org\"");
    assert_eq!(visitor.sign_in(&ben.email, &sign_in).await.header("location"), link);

    let elsewhere = Visitor::new(&ben.url).sign_in(&ben.email, "/sign-in?next=//example.org").await;
    assert_eq!(elsewhere.header("location"), "/");
}

async fn a_page_shows_no_more_than_the_api_would(backend: Backend) {
    let (club, other) = (backend.club().await, backend.club().await);
    let ada = named(&club, "Ada Private").await;
    let (mut hers, mut strangers) =
        (Visitor::of(&ada).await, Visitor::of(&other.manager().await).await);
    let (member, wallet) = (format!("/members/{}", ada.id), format!("/wallets/{}", ada.id));
    assert_eq!(hers.get(&club.path("/members")).await.status, 403);
    for page in
        [club.path("/members"), other.path(&member), other.path(&wallet), "/operator".into()]
    {
        let seen = strangers.get(&page).await;
        assert!(seen.status == 403 && !seen.html.contains("Ada Private"), "{page}");
    }
    assert_eq!(hers.get("/games/..%2Fme").await.shows("There is nothing here").status, 404);

    club.operator.act(format!("{member}/lock")).await.expect(200);
    assert_eq!(hers.get("/wallet").await.status, 303);
}
