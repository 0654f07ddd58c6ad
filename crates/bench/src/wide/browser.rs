//! What it takes to post a form: cookies, and the token that a page gave with them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use reqwest::{Client, RequestBuilder, Url, header::HeaderMap};
use uuid::Uuid;

#[derive(Default)]
pub struct Browser {
    cookies: BTreeMap<String, String>,
    form_token: String,
}

impl Browser {
    /// The fields in `query`, and then the hidden ones that every form has.
    pub async fn fields(
        &mut self,
        http: &Client,
        url: &str,
        query: &str,
    ) -> Result<Vec<(String, String)>> {
        if self.form_token.is_empty() {
            let page = self.open(http, &format!("{url}/sign-in"), None).await?;
            self.form_token = find(&page, "_token").context("/sign-in has no form")?.to_owned();
        }
        // Of two fields with one name the first counts, so a row can give its own `_page`.
        let (token, key) = (&self.form_token, Uuid::now_v7());
        let all = Url::parse(&format!("{url}?{query}&_token={token}&_key={key}&_page=/profile"))?;
        Ok(all.query_pairs().into_owned().collect())
    }

    /// An access token stands in for whoever has signed in here.
    pub fn sign(&self, request: RequestBuilder, access: Option<&str>) -> RequestBuilder {
        let mut cookies = self.cookies.clone();
        cookies.extend(access.map(|token| ("deuce-access".to_owned(), token.to_owned())));
        let cookies: Vec<_> = cookies.iter().map(|(name, it)| format!("{name}={it}")).collect();
        request.header("accept", "text/html").header("cookie", cookies.join("; "))
    }

    pub fn keep_cookies(&mut self, headers: &HeaderMap) {
        let lines = headers.get_all("set-cookie").into_iter();
        let cookies = lines.filter_map(|it| it.to_str().ok()?.split(';').next()?.split_once('='));
        self.cookies.extend(cookies.map(|(name, value)| (name.to_owned(), value.to_owned())));
        self.cookies.retain(|_, value| !value.is_empty());
    }

    pub async fn open(&mut self, http: &Client, url: &str, access: Option<&str>) -> Result<String> {
        ensure!(!url.contains("/sign-in?"), "was sent to sign in");
        let answer = self.sign(http.get(url), access).send().await?;
        ensure!(answer.status().is_success(), "{url} answered {}", answer.status());
        self.keep_cookies(answer.headers());
        Ok(answer.text().await?)
    }
}

/// The value of the input of that name or, for `before*after`, the word that follows the last
/// `before` ahead of `after`.
pub fn find<'a>(page: &'a str, wanted: &str) -> Option<&'a str> {
    let rest = match wanted.split_once('*') {
        Some((before, after)) => {
            page.split_once(before)?.1.split_once(after)?.0.rsplit(before).next()?
        }
        None => page.split_once(&format!("name=\"{wanted}\" value=\""))?.1,
    };
    rest.split(['"', '/', '<']).next()
}
