//! What happens around every page: the session, the check of a posted form, errors and headers.

use std::sync::Arc;

use axum::{
    Extension,
    body::Body,
    extract::{Request, State},
    http::{
        HeaderName, HeaderValue, Method, StatusCode,
        header::{
            ACCEPT, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
        },
    },
    response::{IntoResponse, Response},
};
use deuce_kernel::Refusal;
use deuce_runtime::{Error, http::Problem};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::{
    Failure, Page, Site,
    browser::Browser,
    fields::{Fields, with_query},
    roles::no_such_page,
    visit::{Visit, redirect},
};

const GATEWAYS_OWN: [&str; 3] = ["/api/", "/q/", "/.well-known/"];
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 4] = [
    (CONTENT_SECURITY_POLICY, POLICY),
    (CACHE_CONTROL, "no-store"),
    // Some addresses hold a code.
    (REFERRER_POLICY, "same-origin"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    if GATEWAYS_OWN.iter().any(|prefix| request.uri().path().starts_with(prefix)) {
        return site.gateway.clone().oneshot(request).await.into_response();
    }
    // As a task, a form with several steps is carried out whole even if the browser leaves.
    tokio::spawn(visit(site, request)).await.map_err(Error::internal).into_response()
}

async fn visit(site: Arc<Site>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let accept = parts.headers.get(ACCEPT).and_then(|value| value.to_str().ok());
    let wants_html = accept.is_some_and(|types| types.contains("text/html"));
    let mut visit = Visit {
        browser: Arc::new(Browser::of(&parts, site.public_url.as_deref())),
        site,
        url: parts.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned(),
        query: Fields::parse(parts.uri.query().unwrap_or_default().as_bytes()),
        form: Fields::default(),
        access_token: None,
        me: Value::Null,
        club: Value::Null,
        unread: None,
        id: Default::default(),
        refused: Value::Null,
    };
    let mut response = match serve(&mut visit, Request::from_parts(parts, body)).await {
        Ok(page) => page,
        // A program that has the wrong address is told where the API is described.
        Err(failure)
            if !wants_html && ["no_such_page", "foreign_form"].contains(&&*failure.0.code) =>
        {
            Problem::no_such_route().into_response()
        }
        Err(failure) => explain(&visit, failure).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().append(name, HeaderValue::from_static(value));
    }
    visit.browser.write_cookies(response.headers_mut());
    response
}

async fn serve(visit: &mut Visit, request: Request) -> Page {
    let method = request.method().clone();
    visit.identify().await?;
    if !method.is_safe() {
        let form = Fields::read(request, !visit.me.is_null()).await?;
        visit.browser.check_form_token(form.get("_token").unwrap_or_default())?;
        visit.form = form;
    }
    route(visit.clone(), method).await
}

async fn route(visit: Visit, method: Method) -> Page {
    let pages = visit.site.pages.clone();
    let request = Request::builder().method(method).uri(&visit.url).extension(visit);
    let request = request.body(Body::empty()).map_err(|_| no_such_page())?;
    let mut response = pages.oneshot(request).await.into_response();
    response.extensions_mut().remove::<Failure>().map_or(Ok(response), Err)
}

async fn explain(visit: &Visit, Failure(problem): Failure) -> Response {
    if problem.code == "no_token" {
        let next = visit.form_page().unwrap_or(&visit.url);
        return redirect(&with_query("/sign-in", json!({"next": next}))).into_response();
    }
    let page = match with_refused_form(visit, &problem).await {
        Some(page) => Ok(page),
        None => visit.render("error", json!({"problem": problem})),
    };
    // A 401 would have to name a scheme of HTTP authentication.
    let status = StatusCode::from_u16(problem.status).ok().filter(|status| *status != 401);
    match page {
        Ok(page) => (status.unwrap_or(StatusCode::FORBIDDEN), page).into_response(),
        Err(Failure(problem)) => problem.into_response(),
    }
}

/// The page that a form came from, with the reason and with all that was typed.
async fn with_refused_form(visit: &Visit, problem: &Problem) -> Option<Response> {
    let url = visit.form_page()?.to_owned();
    let again = Visit {
        query: Fields::parse(url.split_once('?').unwrap_or_default().1.as_bytes()),
        url,
        form: Fields::default(),
        refused: json!({"action": visit.url, "problem": problem, "values": visit.form.echo()}),
        ..visit.clone()
    };
    route(again, Method::GET).await.ok().filter(|page| page.status().is_success())
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem))
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Problem::from(refusal).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Problem::from(error).into()
    }
}
