//! Who is at the other end: their address, their cookies, and whether they use TLS.

use std::net::SocketAddr;

use axum::{
    extract::{ConnectInfo, Request},
    http::{
        HeaderMap, HeaderValue,
        header::{COOKIE, HOST, SET_COOKIE},
        request::Parts,
    },
};
use cookie::{Cookie, CookieJar, SameSite, time::Duration};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{digest, random_secret};
use parking_lot::Mutex;

const FORM_COOKIE: &str = "form";
const FORM_COOKIE_SECONDS: i64 = 365 * 24 * 3600;

pub struct Browser {
    /// Where the visitor sees the site, for links that are passed on.
    pub origin: String,
    headers: HeaderMap,
    peer: Option<ConnectInfo<SocketAddr>>,
    cookies: Mutex<CookieJar>,
}

impl Browser {
    pub fn of(parts: &Parts, public_url: Option<&str>) -> Self {
        let header = |name: &str| parts.headers.get(name).and_then(|value| value.to_str().ok());
        let behind_tls = header("x-forwarded-proto").is_some_and(|it| it.starts_with("https"));
        let seen = || {
            let scheme = if behind_tls { "https" } else { "http" };
            format!("{scheme}://{}", header(HOST.as_str()).unwrap_or_default())
        };
        let origin = public_url.map_or_else(seen, |url| url.trim_end_matches('/').to_owned());

        let mut cookies = CookieJar::new();
        let lines = parts.headers.get_all(COOKIE).into_iter();
        let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned());
        for cookie in lines.flat_map(Cookie::split_parse_encoded).flatten() {
            cookies.add_original(cookie);
        }
        let (headers, peer) = (parts.headers.clone(), parts.extensions.get().copied());
        Self { origin, headers, peer, cookies: Mutex::new(cookies) }
    }

    /// Lets the gateway count a call against this visitor's address.
    pub fn sign(&self, call: &mut Request) {
        self.peer.map(|peer| call.extensions_mut().insert(peer));
        for name in ["forwarded", "x-forwarded-for", "traceparent"] {
            for value in self.headers.get_all(name) {
                call.headers_mut().append(name, value.clone());
            }
        }
    }

    /// Whether the script is fetching a page that is already on the screen.
    pub fn is_refreshing(&self) -> bool {
        self.headers.contains_key("deuce-refresh")
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        self.cookies.lock().get(self.blank(name).name()).map(|cookie| cookie.value().to_owned())
    }

    pub fn remember(&self, name: &str, value: &str, seconds: i64) {
        let mut cookie = self.blank(name);
        cookie.set_value(value.to_owned());
        cookie.set_max_age(Duration::seconds(seconds));
        self.cookies.lock().add(cookie);
    }

    pub fn forget(&self, name: &str) -> Option<String> {
        let value = self.cookie(name);
        self.cookies.lock().remove(self.blank(name));
        value
    }

    pub fn write_cookies(&self, headers: &mut HeaderMap) {
        for cookie in self.cookies.lock().delta() {
            let line = HeaderValue::try_from(cookie.encoded().to_string());
            headers.append(SET_COOKIE, line.expect("an encoded cookie is ASCII"));
        }
    }

    /// What each form has to send back. Another site can neither read it nor work it out.
    pub fn form_token(&self) -> String {
        let secret = self.cookie(FORM_COOKIE).unwrap_or_else(|| {
            let secret = random_secret();
            self.remember(FORM_COOKIE, &secret, FORM_COOKIE_SECONDS);
            secret
        });
        digest(&[secret.as_bytes()])
    }

    pub fn check_form_token(&self, sent: &str) -> Result<(), Refusal> {
        // Without TLS a neighbouring subdomain can plant cookies, but it cannot fake this header.
        let is_own_page = self.headers.get("sec-fetch-site").is_none_or(|it| it == "same-origin");
        // Comparing digests keeps the time taken from telling how much was right.
        let is_right = digest(&[sent.as_bytes()]) == digest(&[self.form_token().as_bytes()]);
        ensure(is_own_page && is_right, || {
            let detail = "the form is out of date, or cookies are blocked; open the page again";
            Refusal::forbidden("foreign_form", detail)
        })
    }

    /// `Lax`, because a link in a group chat has to open signed in.
    fn blank(&self, name: &str) -> Cookie<'static> {
        let secure = self.origin.starts_with("https:");
        let prefix = if secure { "__Host-" } else { "" };
        let cookie = Cookie::build(format!("{prefix}deuce-{name}")).path("/").http_only(true);
        cookie.same_site(SameSite::Lax).secure(secure).build()
    }
}
