use futures::{FutureExt, future::BoxFuture};
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use crate::{PATIENCE, eventually, text};

/// Calls one deployment as one caller. Paths are under `/api/v1`, except for [`Client::outside`].
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub token: Option<String>,
}

impl Client {
    pub fn new(url: &str) -> Self {
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build();
        Self { http: http.expect("a plain HTTP client"), url: url.to_owned(), token: None }
    }

    pub fn anonymous(&self) -> Self {
        Self { token: None, ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    /// The same caller at another address, as after a restart.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    pub fn login(&self, login: &str, password: &str) -> Call {
        self.anonymous().post("/auth/login", json!({"login": login, "password": password}))
    }

    pub async fn signed_in(&self, login: &str, password: &str) -> Self {
        self.with_token(&text(&self.login(login, password).await.expect(200)["accessToken"]))
    }

    pub fn get(&self, path: impl AsRef<str>) -> Call {
        self.call(Method::GET, path)
    }

    pub fn delete(&self, path: impl AsRef<str>) -> Call {
        self.call(Method::DELETE, path)
    }

    pub fn post(&self, path: impl AsRef<str>, body: Value) -> Call {
        self.call(Method::POST, path).with(|request| request.json(&body))
    }

    pub fn put(&self, path: impl AsRef<str>, body: Value) -> Call {
        self.call(Method::PUT, path).with(|request| request.json(&body))
    }

    pub fn patch(&self, path: impl AsRef<str>, body: Value) -> Call {
        self.call(Method::PATCH, path).with(|request| request.json(&body))
    }

    /// A POST without a body, such as `…/cancel`.
    pub fn act(&self, path: impl AsRef<str>) -> Call {
        self.call(Method::POST, path)
    }

    pub fn call(&self, method: Method, path: impl AsRef<str>) -> Call {
        self.outside(method, format!("/api/v1{}", path.as_ref()))
    }

    pub fn outside(&self, method: Method, path: impl AsRef<str>) -> Call {
        let request = self.http.request(method, format!("{}{}", self.url, path.as_ref()));
        Call(self.token.iter().fold(request, RequestBuilder::bearer_auth))
    }

    /// The items of a list's first page.
    pub async fn items(&self, path: impl AsRef<str>) -> Vec<Value> {
        self.get(path).await.expect(200)["items"].as_array().expect("a list").clone()
    }

    /// GETs until a field has a value, for what a saga does after the answer.
    pub async fn until(
        &self,
        path: impl AsRef<str>,
        field: &str,
        value: impl Into<Value>,
    ) -> Value {
        let (path, value) = (path.as_ref(), value.into());
        let look = || async { Some(self.get(path).await.body).filter(|body| body[field] == value) };
        eventually(&format!("{path} has {field} {value}"), look).await
    }
}

/// A request that is sent when it is awaited.
pub struct Call(RequestBuilder);

impl Call {
    pub fn with(self, change: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Self {
        Self(change(self.0))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    /// Waits for the saga's end.
    pub fn wait(self) -> Self {
        self.header("Prefer", "wait=30")
    }

    pub fn key(self, key: &str) -> Self {
        self.header("Idempotency-Key", key)
    }

    /// For an answer that is read as it comes.
    pub async fn open(self) -> reqwest::Response {
        self.0.send().await.expect("the server should answer")
    }

    /// For when the server may be gone.
    pub async fn attempt(self) -> reqwest::Result<Answer> {
        let response = self.0.send().await?;
        let (status, headers, url) =
            (response.status().as_u16(), response.headers().clone(), response.url().to_string());
        let text = response.text().await?;
        Ok(Answer {
            url,
            status,
            headers,
            body: serde_json::from_str(&text).unwrap_or(Value::String(text)),
        })
    }
}

impl IntoFuture for Call {
    type Output = Answer;
    type IntoFuture = BoxFuture<'static, Answer>;

    fn into_future(self) -> Self::IntoFuture {
        self.attempt().map(|answer| answer.expect("the server should answer")).boxed()
    }
}

#[derive(Debug)]
pub struct Answer {
    pub url: String,
    pub status: u16,
    pub headers: HeaderMap,
    /// A body that is not JSON is a string.
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{} answered {}", self.url, self.body);
        self.body
    }

    /// Expects a problem document, and returns its detail.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> String {
        let media_type = self.header("content-type").to_owned();
        let problem = self.expect(status);
        assert_eq!(
            (&*media_type, &problem["code"]),
            ("application/problem+json", &json!(code)),
            "{problem}"
        );
        text(&problem["detail"])
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn was_replayed(&self) -> bool {
        self.header("idempotent-replayed") == "true"
    }
}
