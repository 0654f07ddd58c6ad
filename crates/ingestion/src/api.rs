//! The public API, as the member who started a task. Every call that is made here can be repeated.

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::Request,
    http::{Method, StatusCode, header::CONTENT_TYPE},
};
use deuce_contracts::MemberId;
use deuce_kernel::{Refusal, RefusalKind};
use deuce_runtime::{
    Error, Result, Service,
    http::{API_ROOT, BODY_LIMIT, List, Principal, Problem, read_body},
    outlast_outages, random_secret,
};
use serde::{Serialize, de::DeserializeOwned};

/// How long an outage is waited out.
const PATIENCE: Duration = Duration::from_secs(300);
const LARGEST_ANSWER: usize = 64 << 20;
const MOST_ITEMS: usize = 1_000;

pub struct Api {
    service: Service,
    principal: Principal,
}

pub struct Payload {
    media_type: String,
    bytes: Bytes,
}

impl Payload {
    pub fn json(body: &impl Serialize) -> Result<Self> {
        Ok(Self::raw_json(serde_json::to_vec(body)?))
    }

    /// A multipart form, perhaps with a file and its name.
    pub fn form(fields: &[(&str, String)], file: Option<(&str, Vec<u8>)>) -> Self {
        let boundary = random_secret();
        let start = format!("--{boundary}\r\nContent-Disposition: form-data; name=");
        let mut bytes = vec![];
        for (name, value) in fields {
            bytes.extend(format!("{start}\"{name}\"\r\n\r\n{value}\r\n").bytes());
        }
        if let Some((name, content)) = file {
            let name = name.replace(['"', '\\'], "_");
            bytes.extend(format!("{start}\"file\"; filename=\"{name}\"\r\n\r\n").bytes());
            bytes.extend(content.iter().chain(b"\r\n"));
        }
        bytes.extend(format!("--{boundary}--\r\n").bytes());
        Self {
            media_type: format!("multipart/form-data; boundary={boundary}"),
            bytes: bytes.into(),
        }
    }

    fn raw_json(bytes: impl Into<Bytes>) -> Self {
        Self { media_type: "application/json".to_owned(), bytes: bytes.into() }
    }
}

impl Api {
    pub fn new(service: &Service, member: MemberId) -> Self {
        Self { service: service.clone(), principal: Principal(member.0) }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, &Payload::raw_json("")).await
    }

    /// Every item of a list.
    pub async fn all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut all, mut cursor) = (vec![], String::new());
        loop {
            let page: List<T> = self.get(&format!("{path}?limit=500{cursor}")).await?;
            all.extend(page.items);
            let Some(next) = page.next_cursor else { return Ok(all) };
            cursor = format!("&cursor={next}");
        }
    }

    /// Posts `{field: items}` in as few calls as the limits allow. Gives one result for each item.
    pub async fn bulk<T: DeserializeOwned>(
        &self,
        path: &str,
        field: &str,
        items: &[impl Serialize],
    ) -> Result<Vec<T>> {
        let items = items.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        let (mut rest, mut results) = (&items[..], vec![]);
        while !rest.is_empty() {
            let mut size = field.len() + "{\"\":[]}".len();
            let fitting = rest.iter().take(MOST_ITEMS).take_while(|item| {
                size += item.len() + 1;
                size <= BODY_LIMIT
            });
            let (now, later) = rest.split_at(fitting.count().max(1));
            let body = Payload::raw_json(format!("{{\"{field}\":[{}]}}", now.join(",")));
            results.extend(self.send::<List<T>>(Method::POST, path, &body).await?.items);
            rest = later;
        }
        Ok(results)
    }

    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Payload,
    ) -> Result<T> {
        let answer = outlast_outages("import", || self.attempt(method.clone(), path, body));
        let given_up = |_| Error::unavailable("a service", "no answer in time");
        Ok(serde_json::from_slice(
            &tokio::time::timeout(PATIENCE, answer).await.map_err(given_up)??,
        )?)
    }

    async fn attempt(&self, method: Method, path: &str, body: &Payload) -> Result<Bytes> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{API_ROOT}{path}"))
            .header(CONTENT_TYPE, &body.media_type)
            .body(body.bytes.clone().into());
        let (api, request) = (self.service.api()?, request.map_err(Error::internal)?);
        let (head, answer) = api.call(Some(self.principal), request).await.into_parts();
        let outage = |cause| Error::unavailable("a service", cause);
        let answer = read_body(answer, LARGEST_ANSWER).await.map_err(|it| outage(it.detail))?;
        if head.status.is_success() {
            return Ok(answer);
        }
        let Problem { code, detail, .. } = serde_json::from_slice(&answer)?;
        let kind = match head.status {
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                return Err(outage(detail));
            }
            status if status.is_server_error() => {
                return Err(Error::internal(format!("a service answered {status}")));
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => RefusalKind::Forbidden,
            StatusCode::NOT_FOUND => RefusalKind::NotFound,
            _ => RefusalKind::Invalid,
        };
        Err(Refusal { kind, code: code.into(), detail }.into())
    }
}
