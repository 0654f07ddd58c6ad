//! All that Deuce holds about one member, gathered through the API with that member's rights.

use std::collections::BTreeMap;

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, header::CONTENT_DISPOSITION},
    response::{ErrorResponse, IntoResponse, Result},
};
use deuce_runtime::{
    Error,
    http::{API_ROOT, List, Principal, Reply, read_body},
    ports::Api,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::Gateway;

const LARGEST_PAGE: usize = 16 << 20;

enum Source {
    One(&'static str),
    /// Ends in `?` or `&`, ready for the page.
    List(&'static str),
}

/// What a member of a club has besides their profile.
const PARTS: &[(&str, Source)] = &[
    ("wallet", Source::One("/wallets/{id}")),
    ("walletEntries", Source::List("/wallets/{id}/entries?")),
    ("bookings", Source::List("/bookings?mine=true&")),
    ("waitingList", Source::List("/waiting-list?")),
    ("partnerRequests", Source::List("/partner-requests?mine=true&")),
    ("notifications", Source::List("/notifications?")),
    ("notificationPreferences", Source::One("/notifications/preferences")),
    ("calendarFeed", Source::One("/calendar-feed")),
];

pub fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new().nest(API_ROOT, OpenApiRouter::new().routes(routes!(export_my_data)))
}

/// Each part by name, as its own route shows it, and each list in full.
#[derive(Serialize, ToSchema)]
struct PersonalData(BTreeMap<String, Value>);

/// Download all of the caller's data
///
/// If any part cannot be read, the whole call fails.
#[utoipa::path(get, path = "/me/export", responses((status = 200, body = PersonalData)))]
async fn export_my_data(
    State(gateway): State<Gateway>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let principal = gateway.tokens.bearer(&headers).map_err(Error::from)?;
    gateway.limits.admit_export(principal)?;
    let reader = Reader { api: &*gateway.upstreams, principal };
    let member: Value = reader.get("/me").await?;
    let mut data = BTreeMap::new();
    for (name, source) in PARTS.iter().filter(|_| !member["clubId"].is_null()) {
        let part = match source {
            Source::One(path) => reader.get(path).await?,
            Source::List(path) => reader.all_pages(path).await?.into(),
        };
        data.insert((*name).to_owned(), part);
    }
    data.insert("member".to_owned(), member);
    let as_a_file = [(CONTENT_DISPOSITION, r#"attachment; filename="my-data.json""#)];
    Ok((as_a_file, Reply::ok(PersonalData(data))))
}

struct Reader<'a> {
    api: &'a dyn Api,
    principal: Principal,
}

impl Reader<'_> {
    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let path = format!("{API_ROOT}{}", path.replace("{id}", &self.principal.0.to_string()));
        let request = Request::get(path).body(Body::empty()).map_err(Error::internal)?;
        let answer = self.api.call(Some(self.principal), request).await;
        if !answer.status().is_success() {
            return Err(ErrorResponse::from(answer));
        }
        let body = read_body(answer.into_body(), LARGEST_PAGE).await.map_err(Error::internal)?;
        Ok(serde_json::from_slice(&body).map_err(Error::internal)?)
    }

    async fn all_pages(&self, path: &str) -> Result<Vec<Value>> {
        let (mut items, mut from) = (vec![], String::new());
        loop {
            let page: List<Value> = self.get(&format!("{path}limit=500{from}")).await?;
            items.extend(page.items);
            let Some(cursor) = page.next_cursor else { return Ok(items) };
            from = format!("&cursor={cursor}");
        }
    }
}
