//! A browser without script: it keeps cookies, and posts the forms that a page has.

use std::collections::BTreeMap;

use deuce_testkit::{PASSWORD, Player};
use reqwest::{RequestBuilder, header::HeaderMap, redirect::Policy};

#[derive(Clone)]
pub struct Visitor {
    http: reqwest::Client,
    pub site: String,
    pub cookies: BTreeMap<String, String>,
    pub headers: Vec<(&'static str, &'static str)>,
}

pub struct Seen {
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

/// A form's action and fields.
#[derive(Clone)]
pub struct Form(pub String, pub Vec<(String, String)>);

impl Visitor {
    pub fn new(site: &str) -> Self {
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        let (cookies, headers) = (BTreeMap::new(), vec![("accept", "text/html")]);
        Self { http: http.build().unwrap(), site: site.to_owned(), cookies, headers }
    }

    pub async fn of(player: &Player) -> Self {
        let mut visitor = Self::new(&player.url);
        assert_eq!(visitor.sign_in(&player.email, "/sign-in").await.status, 303);
        visitor
    }

    pub async fn sign_in(&mut self, login: &str, page: &str) -> Seen {
        let form =
            self.get(page).await.form("/sign-in", &[("login", login), ("password", PASSWORD)]);
        self.post(&form).await
    }

    pub async fn get(&mut self, path: &str) -> Seen {
        self.send(self.http.get(format!("{}{path}", self.site))).await
    }

    pub async fn post(&mut self, Form(action, fields): &Form) -> Seen {
        self.send(self.http.post(format!("{}{action}", self.site)).form(fields)).await
    }

    /// Fills in the page's form whose action ends like this, and follows it to the next page.
    pub async fn submit(&mut self, page: &str, action: &str, fields: &[(&str, &str)]) -> Seen {
        let form = self.get(page).await.form(action, fields);
        let answer = self.post(&form).await;
        assert_eq!(answer.status, 303, "{action} answered {}", answer.html);
        let next = self.get(answer.header("location")).await;
        assert_eq!(next.status, 200, "after {action}: {}", next.html);
        next
    }

    async fn send(&mut self, request: RequestBuilder) -> Seen {
        let cookies = self.cookies.iter().map(|(name, value)| format!("{name}={value}"));
        let request = request.header("cookie", Vec::from_iter(cookies).join("; "));
        let request =
            self.headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        let answer = request.send().await.unwrap();
        for line in answer.headers().get_all("set-cookie") {
            match line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap() {
                (name, "") => self.cookies.remove(name),
                (name, value) => self.cookies.insert(name.to_owned(), value.to_owned()),
            };
        }
        let (status, headers) = (answer.status().as_u16(), answer.headers().clone());
        let html = answer.text().await.unwrap();
        Seen { status, headers, html: html.replace("&#x2f;", "/").replace("&amp;", "&") }
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.html.contains(text), "{text:?} is not in {}", self.html);
        self
    }

    /// The hidden fields of the form whose action ends like this, and those that are typed.
    #[track_caller]
    pub fn form(&self, action: &str, typed: &[(&str, &str)]) -> Form {
        let mut forms = self
            .html
            .split("<form method=\"post\" action=\"")
            .skip(1)
            .filter_map(|it| it.split_once('"'));
        let found = forms.find(|(whole, _)| whole.ends_with(action));
        let (action, rest) =
            found.unwrap_or_else(|| panic!("no form for {action} in {}", self.html));
        let inputs =
            rest.split("</form>").next().unwrap().split("<input type=\"hidden\" name=\"").skip(1);
        let hidden =
            inputs.filter_map(|input| input.split_once("\">")?.0.split_once("\" value=\""));
        let fields = hidden.chain(typed.iter().copied());
        Form(action.to_owned(), fields.map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.html.split(" href=\"").skip(1).filter_map(|rest| rest.split('"').next())
    }
}
