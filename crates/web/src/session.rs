//! The tokens of whoever is signed in live in two cookies, and nowhere on the server.

use serde_json::{Value, json};

use crate::{
    Result,
    visit::{Visit, text},
};

const ACCESS_COOKIE: &str = "access";
const SESSION_COOKIE: &str = "session";
const SESSION_SECONDS: i64 = 30 * 24 * 3600;
/// The cookie goes this long before its token, which therefore outlasts any page.
const MARGIN_SECONDS: i64 = 60;

impl Visit {
    /// Finds out who is signed in, and renews their access token if it has run out.
    pub async fn identify(&mut self) -> Result<()> {
        let is_token = |token: &String| token.bytes().all(|byte| byte.is_ascii_graphic());
        self.access_token = self.browser.cookie(ACCESS_COOKIE).filter(is_token);
        if self.access_token.is_some() && self.try_token().await? {
            return Ok(());
        }
        if let Some(refresh_token) = self.browser.cookie(SESSION_COOKIE) {
            let renewed = self.post("/auth/refresh", json!({"refreshToken": refresh_token})).await;
            if let Some(tokens) = unless_shut_out(renewed)? {
                self.keep_access_token(&tokens);
                if self.try_token().await? {
                    return Ok(());
                }
            }
        }
        self.forget_session();
        Ok(())
    }

    /// A browser sends requests in parallel, to any replica, and some answers never arrive. A
    /// refresh token that works only once would not survive that.
    pub async fn sign_in(&mut self, login: &str, password: &str) -> Result<()> {
        let credentials = json!({"login": login, "password": password, "rotate": false});
        let tokens = self.post("/auth/login", credentials).await?;
        self.browser.remember(SESSION_COOKIE, text(&tokens["refreshToken"]), SESSION_SECONDS);
        self.keep_access_token(&tokens);
        Ok(())
    }

    pub async fn sign_out(&mut self) -> Result<()> {
        let refresh_token = self.browser.cookie(SESSION_COOKIE);
        self.forget_session();
        if refresh_token.is_some() {
            self.post("/auth/logout", json!({"refreshToken": refresh_token})).await?;
        }
        Ok(())
    }

    async fn try_token(&mut self) -> Result<bool> {
        self.me = unless_shut_out(self.get("/me").await)?.unwrap_or_default();
        Ok(!self.me.is_null())
    }

    fn keep_access_token(&mut self, tokens: &Value) {
        let (token, seconds) = (text(&tokens["accessToken"]), tokens["expiresIn"].as_i64());
        self.browser.remember(ACCESS_COOKIE, token, seconds.unwrap_or(0) - MARGIN_SECONDS);
        self.access_token = Some(token.to_owned());
    }

    fn forget_session(&mut self) {
        self.browser.forget(ACCESS_COOKIE);
        self.browser.forget(SESSION_COOKIE);
        self.access_token = None;
    }
}

/// An outage or a rate limit is an error, and must not sign anybody out.
fn unless_shut_out(answer: Result<Value>) -> Result<Option<Value>> {
    match answer {
        Err(failure) if matches!(failure.0.status, 401 | 403) => Ok(None),
        answer => answer.map(Some),
    }
}
