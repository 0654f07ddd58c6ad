//! Calls to the public API, as the visitor.

use std::collections::BTreeSet;

use axum::{
    body::Body,
    extract::Request,
    http::{
        Method,
        header::{AUTHORIZATION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use deuce_runtime::{
    Error, digest,
    http::{API_ROOT, Problem, read_body},
    random_secret,
};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::{
    Failure, Page, Result,
    fields::{Upload, with_query},
    visit::{Visit, each, text},
};

const ANSWER_LIMIT: usize = 16 << 20;
const LARGEST_PAGE: usize = 500;
/// Most sagas end within this. One that does not is shown as pending, and changes live.
const PREFER: &str = "wait=2";
/// The fields in which the API refers to members.
const PEOPLE: [&str; 6] =
    ["owner", "partners", "players", "memberId", "counterparty", "requestedBy"];

impl Visit {
    pub async fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, Value::Null).await
    }

    pub async fn find(&self, path: &str, query: Value) -> Result<Value> {
        self.get(&with_query(path, query)).await
    }

    /// One page of a list, from the `cursor` in this page's address.
    pub async fn page(&self, path: &str, limit: usize, mut query: Value) -> Result<Value> {
        (query["limit"], query["cursor"]) = (limit.into(), self.query.get("cursor").into());
        self.find(path, query).await
    }

    /// The items of a list that is never long, such as a club's courts.
    pub async fn items(&self, path: &str) -> Result<Value> {
        Ok(self.find(path, json!({"limit": LARGEST_PAGE})).await?["items"].take())
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::POST, path, body).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::PUT, path, body).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::PATCH, path, body).await
    }

    /// A POST without a body, such as `…/cancel`.
    pub async fn act(&self, path: &str) -> Result<Value> {
        self.post(path, Value::Null).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        self.send(Method::DELETE, path, Value::Null).await
    }

    /// Sends text fields and a file as a multipart form.
    pub async fn upload(
        &self,
        method: Method,
        path: &str,
        fields: Vec<(&str, &str)>,
        file: Option<&Upload>,
    ) -> Result<Value> {
        let (boundary, mut body) = (random_secret(), vec![]);
        let mut add = |names: String, content: &[u8]| {
            let head = format!("--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n");
            body.extend([head.as_bytes(), content, b"\r\n"].concat());
        };
        for (name, value) in fields {
            add(format!("name=\"{name}\""), value.as_bytes());
        }
        if let Some(Upload { name, bytes }) = file {
            let name = name.replace(|sign: char| sign.is_control() || "\"\\".contains(sign), "_");
            add(format!("name=\"file\"; filename=\"{name}\""), bytes);
        }
        body.extend(format!("--{boundary}--\r\n").bytes());
        let media_type = format!("multipart/form-data; boundary={boundary}");
        json_of(self.call(method, path, &media_type, body.into()).await?).await
    }

    /// Hands the API's answer on as it is: a download, or a stream of events.
    pub async fn relay(&self, path: &str) -> Page {
        self.call(Method::GET, path, "application/json", Body::empty()).await
    }

    /// The club's members to whom these values refer, by id. An erased one is missing.
    pub async fn people<'a>(&self, mentions: impl IntoIterator<Item = &'a Value>) -> Result<Value> {
        let fields = mentions.into_iter().flat_map(|value| PEOPLE.map(|field| &value[field]));
        let ids = fields.flat_map(|field| each(field).chain([field])).filter_map(Value::as_str);
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        let path = self.in_club("/members");
        let ask =
            |ids: &[&str]| self.find(&path, json!({"ids": ids.join(","), "limit": ids.len()}));
        let lists = try_join_all(ids.chunks(LARGEST_PAGE).map(ask)).await?;
        let members = lists.iter().flat_map(|list| each(&list["items"]));
        Ok(members.map(|member| (text(&member["memberId"]), member.clone())).collect())
    }

    /// The first active members whose names fit the `search` in this page's address.
    pub async fn search_members(&self) -> Result<Value> {
        let Some(search) = self.query.get("search") else { return Ok(json!([])) };
        let query = json!({"search": search, "state": "ACTIVE", "limit": 8});
        Ok(self.find(&self.in_club("/members"), query).await?["items"].take())
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let body = if body.is_null() { Body::empty() } else { body.to_string().into() };
        json_of(self.call(method, path, "application/json", body).await?).await
    }

    async fn call(&self, method: Method, path: &str, media_type: &str, body: Body) -> Page {
        let mut call = Request::builder().uri(format!("{API_ROOT}{path}"));
        if let Some(token) = &self.access_token {
            call = call.header(AUTHORIZATION, format!("Bearer {token}"));
        }
        if !method.is_safe() {
            call = call.header(CONTENT_TYPE, media_type).header("prefer", PREFER);
            if self.form.get("_key").is_some() {
                call = call.header("idempotency-key", self.idempotency_key(&method, path));
            }
        }
        let mut call = call.method(method).body(body).map_err(Error::internal)?;
        self.browser.sign(&mut call);
        let answer = self.site.gateway.clone().oneshot(call).await.into_response();
        if answer.status().is_success() {
            return Ok(answer);
        }
        let problem: Problem =
            serde_json::from_value(json_of(answer).await?).map_err(Error::from)?;
        Err(Failure::from(problem))
    }

    /// The same for a double tap, and new once the form is filled in differently or shown anew.
    fn idempotency_key(&self, method: &Method, path: &str) -> String {
        let fields = self.form.pairs().flat_map(|(name, value)| [name, value]);
        let mut parts: Vec<_> = fields.chain([method.as_str(), path]).map(str::as_bytes).collect();
        parts.extend(self.form.file.as_ref().map(|file| &*file.bytes));
        digest(&parts)
    }
}

async fn json_of(answer: Response) -> Result<Value> {
    let bytes = read_body(answer.into_body(), ANSWER_LIMIT).await?;
    let body = if bytes.is_empty() { b"null" } else { &*bytes };
    Ok(serde_json::from_slice(body).map_err(Error::from)?)
}
