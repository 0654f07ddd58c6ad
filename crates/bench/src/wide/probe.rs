//! One row of probes.txt: a call, and how to make it.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use deuce_testkit::Client;
use reqwest::{
    Method, StatusCode,
    header::HeaderMap,
    multipart::{Form, Part},
};
use serde_json::Value;

use super::browser::{self, Browser};
use crate::mint::Mint;

const LIST: &[u8] = b"Name,Email\nListed Example,listed@example.org\n";
const PICTURE: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;";

/// What each `{name}` stands for.
pub type Names = HashMap<&'static str, String>;

pub struct Probe {
    pub caller: &'static str,
    pub method: &'static str,
    pub path: &'static str,
    body: &'static str,
    expected: &'static str,
}

#[derive(Clone, Copy)]
pub struct Timed {
    pub took: Duration,
    pub answer_bytes: usize,
}

impl Probe {
    pub fn all() -> impl Iterator<Item = Self> {
        let rows = include_str!("probes.txt").lines();
        rows.filter(|row| !row.is_empty() && !row.starts_with('#')).map(|row| {
            let (call, expected) = row.split_once(" -> ").unwrap_or((row, ""));
            let word =
                |text: &'static str| text.trim_start().split_once(' ').unwrap_or((text.trim(), ""));
            let (caller, rest) = word(call);
            let (method, rest) = word(rest);
            let (path, body) = word(rest);
            Self { caller, method, path, body, expected }
        })
    }

    /// Makes the call, checks the answer, and adds to `names` what the row takes from it.
    pub async fn time(
        &self,
        http: &reqwest::Client,
        url: &str,
        mint: &Mint,
        tokens: &mut HashMap<String, String>,
        browser: &mut Browser,
        names: &mut Names,
    ) -> Result<Timed> {
        let access = match self.caller {
            "anyone" | "visitor" => None,
            caller => {
                let id = names.get(caller).context("an earlier row failed to make the caller")?;
                // The gateway remembers a token that it has checked, as it would a real visitor's.
                Some(tokens.entry(id.clone()).or_insert(mint.token(id)?).as_str())
            }
        };
        let (path, is_form) = (fill(self.path, names), self.method == "FORM");
        let mut request = match self.method {
            "PAGE" => http.get(format!("{url}{path}")),
            "FORM" => http.post(format!("{url}{path}")),
            method => http.request(method.parse()?, format!("{url}/api/v1{path}")),
        };
        let (text, file) = match self.body.rsplit_once('@') {
            Some((text, file)) if text.is_empty() || text.ends_with(' ') => (text, Some(file)),
            _ => (self.body, None),
        };
        let (text, mut fields) = (fill(text.trim(), names), vec![]);
        if is_form {
            fields = browser.fields(http, url, &text).await?;
            request = browser.sign(request, access);
        } else if let Some(token) = access {
            request = request.bearer_auth(token).header("cookie", format!("deuce-access={token}"));
        }
        request = match file {
            Some(file) => {
                let part = Part::bytes(if file.ends_with(".csv") { LIST } else { PICTURE });
                let form = fields.into_iter().fold(Form::new(), |form, it| form.text(it.0, it.1));
                request.multipart(form.part("file", part.file_name(file)))
            }
            None if is_form => request.form(&fields),
            None if text.is_empty() => request,
            None => request.header("content-type", "application/json").body(text),
        };

        let start = Instant::now();
        let answer = request.header("prefer", "wait=30").send().await?;
        let (mut status, headers) = (answer.status(), answer.headers().clone());
        let is_endless = headers.get("content-type").is_some_and(|it| it == "text/event-stream");
        let mut body = if is_endless { Default::default() } else { answer.bytes().await? };
        let timed = Timed { took: start.elapsed(), answer_bytes: body.len() };

        if is_form {
            browser.keep_cookies(&headers);
            // A booking that is rejected redirects too, so only the next page tells.
            if let Some(next) = headers.get("location") {
                let next = format!("{url}{}", next.to_str()?);
                (status, body) = (StatusCode::OK, browser.open(http, &next, access).await?.into());
            }
        }
        self.check(status, &headers, &String::from_utf8_lossy(&body), names)?;
        Ok(timed)
    }

    fn check(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
        names: &mut Names,
    ) -> Result<()> {
        let page = body.replace("&#x2f;", "/");
        let unexpected = || {
            let problem =
                page.split_once("role=\"alert\"").and_then(|it| it.1.split_once("<span>"));
            let said = problem.map_or(&*page, |it| it.1).replace(['\n', '|'], " ");
            format!("answered {status}: {said:.200}")
        };
        let (words, phrase) = self.expected.split_once('\'').unwrap_or((self.expected, ""));
        let is_refusal = words.starts_with(|first: char| first.is_ascii_digit());
        ensure!(
            if is_refusal { words.trim() == status.as_str() } else { status.is_success() },
            unexpected()
        );
        let phrase = phrase.trim_end_matches('\'');
        ensure!(page.contains(phrase), "without '{phrase}', {}", unexpected());
        let fields: Value = serde_json::from_str(body).unwrap_or_default();
        for word in words.split_whitespace().filter(|_| !is_refusal) {
            let Some((name, field)) = word.split_once('=') else {
                ensure!(fields["state"] == word, unexpected());
                continue;
            };
            let value = fields[field].as_str().or_else(|| headers.get(field)?.to_str().ok());
            let value = value.and_then(|value| value.rsplit('/').next());
            let value = value.or_else(|| browser::find(&page, &fill(field, names)));
            names.insert(name, value.with_context(unexpected)?.to_owned());
        }
        Ok(())
    }
}

fn fill(text: &str, names: &Names) -> String {
    names.iter().fold(text.to_owned(), |text, (name, it)| text.replace(&format!("{{{name}}}"), it))
}

/// Fails unless every operation in the OpenAPI has a probe.
pub async fn cover_the_api(url: &str) -> Result<()> {
    let api = Client::new(url).outside(Method::GET, "/q/openapi").await.expect(200);
    let probed: BTreeSet<_> = Probe::all().map(|probe| shape(probe.method, probe.path)).collect();
    let mut missing = vec![];
    for (path, operations) in api["paths"].as_object().context("the OpenAPI has no paths")? {
        let methods = operations.as_object().into_iter().flat_map(|it| it.keys());
        let shapes = methods.map(|method| shape(method, path.trim_start_matches("/api/v1")));
        missing.extend(shapes.filter(|shape| !probed.contains(shape)));
    }
    ensure!(missing.is_empty(), "probes.txt has no row for {missing:?}");
    Ok(())
}

/// Without the query, and without the names of the parameters.
fn shape(method: &str, path: &str) -> String {
    let segments = path.split_once('?').map_or(path, |(path, _)| path).split('/');
    let unnamed: Vec<_> = segments.map(|it| if it.starts_with('{') { "{}" } else { it }).collect();
    format!("{} {}", method.to_uppercase(), unnamed.join("/"))
}
