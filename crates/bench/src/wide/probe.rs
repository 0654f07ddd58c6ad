//! One row of probes.txt: a call, and how to make it.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use deuce_testkit::Client;
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde_json::Value;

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
        names: &mut Names,
    ) -> Result<Duration> {
        let fill = |text: &str| {
            names.iter().fold(text.to_owned(), |text, (name, value)| {
                text.replace(&format!("{{{name}}}"), value)
            })
        };
        let mut request = match self.method {
            "PAGE" => http.get(format!("{url}{}", fill(self.path))),
            method => http.request(method.parse()?, format!("{url}/api/v1{}", fill(self.path))),
        };
        if self.caller != "anyone" {
            let id = names.get(self.caller).context("an earlier row failed to make the caller")?;
            // The gateway remembers a token that it has checked, as it would a real visitor's.
            let token = tokens.entry(id.clone()).or_insert(mint.token(id)?);
            request = request.bearer_auth(&token).header("cookie", format!("deuce-access={token}"));
        }
        request = match self.body.strip_prefix('@') {
            Some(file) => {
                let part = Part::bytes(if file.ends_with(".csv") { LIST } else { PICTURE });
                request.multipart(Form::new().part("file", part.file_name(file)))
            }
            None if self.body.is_empty() => request,
            None => request.header("content-type", "application/json").body(fill(self.body)),
        };

        let start = Instant::now();
        let answer = request.header("prefer", "wait=30").send().await?;
        let (status, headers) = (answer.status(), answer.headers().clone());
        let is_endless = headers.get("content-type").is_some_and(|it| it == "text/event-stream");
        let body = if is_endless { Default::default() } else { answer.bytes().await? };
        let took = start.elapsed();

        let unexpected = || {
            let body = String::from_utf8_lossy(&body).replace(['\n', '|'], " ");
            format!("answered {status}: {body:.200}")
        };
        let is_refusal = self.expected.starts_with(|first: char| first.is_ascii_digit());
        ensure!(
            if is_refusal { self.expected == status.as_str() } else { status.is_success() },
            unexpected()
        );
        let fields: Value = serde_json::from_slice(&body).unwrap_or_default();
        for word in self.expected.split_whitespace().filter(|_| !is_refusal) {
            let Some((name, field)) = word.split_once('=') else {
                ensure!(fields["state"] == word, unexpected());
                continue;
            };
            let value = fields[field].as_str().or_else(|| headers.get(field)?.to_str().ok());
            let value =
                value.and_then(|value| value.rsplit('/').next()).with_context(unexpected)?;
            names.insert(name, value.to_owned());
        }
        Ok(took)
    }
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
