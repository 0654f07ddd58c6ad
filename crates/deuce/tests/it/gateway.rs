use deuce_runtime::Clock;
use deuce_testkit::{PASSWORD, text};
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{App, Backend, run};

on_both_backends!(
    a_refresh_token_works_once_and_its_reuse_ends_the_session,
    signing_out_revokes_the_refresh_token,
    a_session_ends_after_thirty_idle_days,
    health_names_each_database,
);

async fn a_refresh_token_works_once_and_its_reuse_ends_the_session(backend: Backend) {
    let ada = backend.club().await.player().await;
    let refresh = |tokens: &Value| {
        ada.anonymous().post("/auth/refresh", json!({"refreshToken": tokens["refreshToken"]}))
    };
    let first = ada.login(&ada.email, PASSWORD).await.expect(200);
    let second = refresh(&first).await.expect(200);

    assert_eq!(
        ada.with_token(&text(&second["accessToken"])).get("/me").await.expect(200)["memberId"],
        ada.id
    );
    refresh(&first).await.refused(401, "invalid_token");
    refresh(&second).await.refused(401, "invalid_token");
}

async fn signing_out_revokes_the_refresh_token(backend: Backend) {
    let ada = backend.club().await.player().await;
    let token =
        json!({"refreshToken": ada.login(&ada.email, PASSWORD).await.expect(200)["refreshToken"]});
    ada.post("/auth/logout", token.clone()).await.expect(204);
    ada.post("/auth/refresh", token).await.refused(401, "invalid_token");
}

async fn a_session_ends_after_thirty_idle_days(backend: Backend) {
    let app = backend.app_at("2027-03-01T12:00:00Z").await;
    let ada = app.club().await.player().await;
    let first = ada.login(&ada.email, PASSWORD).await.expect(200);
    app.set_clock("2027-03-31T11:00:00Z");
    let second = ada.post("/auth/refresh", first).await.expect(200);
    app.set_clock("2027-04-30T12:00:00Z");
    ada.post("/auth/refresh", second).await.refused(401, "invalid_token");
}

async fn health_names_each_database(backend: Backend) {
    let health =
        backend.operator().await.anonymous().outside(Method::GET, "/q/health").await.expect(200);
    let databases = match backend {
        Backend::Embedded => &["sqlite"][..],
        Backend::Cluster => &["mongodb", "redis", "postgresql"],
    };
    for name in databases.iter().chain(&deuce::services::names()) {
        assert!(
            health["checks"].as_array().unwrap().contains(&json!({"name": name, "status": "UP"})),
            "{health}"
        );
    }
}

#[test]
fn only_a_valid_token_gets_in_and_only_to_documented_routes() {
    run(async {
        let operator = Backend::Embedded.operator().await;
        operator.anonymous().get("/me").await.refused(401, "no_token");
        operator.with_token("nonsense").get("/me").await.refused(401, "invalid_token");
        operator
            .outside(Method::POST, "/internal/member/sign-in")
            .await
            .refused(404, "no_such_route");
        assert_eq!(operator.call(Method::PUT, "/me").await.header("allow"), "GET");
    });
}

#[test]
fn the_jwks_verifies_an_access_token() {
    run(async {
        let operator = Backend::Embedded.operator().await;
        let jwks = operator.outside(Method::GET, "/.well-known/jwks.json").await.expect(200);
        assert!(jwks["keys"][0].get("d").is_none(), "the private part must stay private");
        let key = jsonwebtoken::DecodingKey::from_jwk(
            &serde_json::from_value(jwks["keys"][0].clone()).unwrap(),
        )
        .unwrap();
        let mut validation = jsonwebtoken::Validation::new(jsonwebtoken::Algorithm::EdDSA);
        validation.set_audience(&["deuce"]);
        let claims =
            jsonwebtoken::decode::<Value>(operator.token.as_ref().unwrap(), &key, &validation)
                .unwrap()
                .claims;
        assert_eq!(claims["sub"], operator.get("/me").await.expect(200)["memberId"]);
    });
}

#[test]
fn the_openapi_is_whole_and_swagger_ui_needs_no_other_host() {
    run(async {
        let client = Backend::Embedded.operator().await.anonymous();
        let api = client.outside(Method::GET, "/q/openapi").await.expect(200);
        assert!(api["paths"]["/api/v1/clubs"]["post"]["requestBody"].is_object());
        let optional_part = &api["components"]["schemas"]["ImportView"]["allOf"][1];
        assert!(optional_part["anyOf"].as_array().unwrap().contains(&json!({"type": "object"})));
        for reference in api.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = reference.split('"').next().unwrap();
            assert!(api.pointer(pointer).is_some(), "{pointer} is not defined");
        }
        let page = text(&client.outside(Method::GET, "/q/swagger-ui").await.expect(200));
        assert!(page.contains("swagger-ui-bundle.js") && !page.contains("https://"));
        client.outside(Method::GET, "/q/swagger-ui/swagger-ui-bundle.js").await.expect(200);
    });
}

#[test]
fn a_flood_is_limited_unless_the_limit_is_lifted() {
    run(async {
        let app = App::start_in(
            tempfile::tempdir().unwrap(),
            vec!["--rate-limit=on".into()],
            Clock::default(),
        )
        .await;
        for _ in 0..5000 {
            let answer = app.operator.post("/auth/logout", json!({"refreshToken": "x"})).await;
            if answer.status != 204 {
                assert_ne!(answer.header("retry-after"), "");
                answer.refused(429, "rate_limited");
                app.operator.get("/me").await.expect(200);
                return;
            }
        }
        panic!("no call was refused");
    });
}
