//! Member lists.

use axum::{
    body::Bytes,
    extract::{FromRequest, Multipart, Request, State, multipart::MultipartError},
    http::StatusCode,
};
use deuce_contracts::{
    ClubId, Day, DryRun, Email, Money, Name,
    member::{Level, Plan},
};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Error, Result, Service,
    http::{Call, Path, Query, Reply},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::tasks::{ImportView, Order, accept};
use crate::{
    domain::{
        line::ImportFault,
        person::{Details, Entry},
    },
    reading::{ImportDoubt, ImportLayout, ListOptions, MemberList, aside, read_list},
    uploads,
};

const PREVIEW_ROWS: usize = 10;

#[derive(ToSchema)]
pub struct ImportForm {
    /// CSV, TSV, XLSX or ODS, of up to 200,000 rows and 50 MB.
    #[schema(value_type = String, format = Binary, content_media_type = "application/octet-stream")]
    file: Bytes,
}

impl<S: Send + Sync> FromRequest<S> for ImportForm {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let malformed =
            || Refusal::malformed("malformed", "expected a multipart form with one field, file");
        let too_large = || Refusal::too_large("too_large", "the file is larger than 50 MB");
        let unreadable = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => malformed(),
        };
        let mut form = Multipart::from_request(request, state).await.map_err(|_| malformed())?;
        let field = form.next_field().await.map_err(unreadable)?;
        let field = field.filter(|it| it.name() == Some("file")).ok_or_else(malformed)?;
        let file = field.bytes().await.map_err(unreadable)?;
        // A `dryRun` that was put into the form must not be passed over.
        ensure(form.next_field().await.map_err(unreadable)?.is_none(), || {
            Refusal::malformed(
                "malformed",
                "the form may hold only file; options go into the query",
            )
        })?;
        ensure(file.len() <= uploads::LARGEST, too_large)?;
        Ok(Self { file })
    }
}

/// Import a member list
///
/// A file that leaves something open gets 422, with a detail that says which parameter answers it.
#[utoipa::path(post, path = "/clubs/{id}/imports", params(DryRun, ListOptions),
    request_body(content = ImportForm, content_type = "multipart/form-data"),
    responses((status = ACCEPTED, body = ImportView)))]
pub async fn import_list(
    call: Call,
    caller: Caller,
    Path(club): Path<ClubId>,
    Query(trial): Query<DryRun>,
    Query(options): Query<ListOptions>,
    ImportForm { file }: ImportForm,
) -> Result<Reply<ImportView>> {
    let MemberList { layout, entries, .. } =
        read(&call, &caller, club, &file, &options).await?.settled()?;
    let order = Order {
        file: &file,
        list: Some((club, options, layout)),
        sagas: vec![],
        total: entries.len(),
    };
    drop(entries);
    accept(&call, &caller, trial, order).await
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportPreview {
    #[serde(flatten)]
    layout: ImportLayout,
    /// What must be said before the list can be imported.
    questions: Vec<ImportDoubt>,
    /// How many rows there are.
    total: usize,
    /// How many of them have a value that cannot be read.
    unreadable: usize,
    /// The first rows, as they are understood.
    rows: Vec<ImportPreviewRow>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportPreviewRow {
    row: u32,
    member_number: Option<Name>,
    name: Option<Name>,
    email: Option<Email>,
    birth_date: Option<Day>,
    balance: Option<Money>,
    level: Option<Level>,
    plan: Option<Plan>,
    error: Option<ImportFault>,
}

impl From<Entry> for ImportPreviewRow {
    fn from(Entry { row, details, balance, fault, .. }: Entry) -> Self {
        let Details { member_number, name, email, birth_date, level, plan, .. } = details;
        Self {
            row,
            member_number,
            name,
            email,
            birth_date,
            balance,
            level,
            plan,
            error: fault.map(|it| *it),
        }
    }
}

/// See how a member list would be read
///
/// Nothing is stored, and nothing is compared with the club's members: a dry run does that.
#[utoipa::path(post, path = "/clubs/{id}/import-previews", params(ListOptions),
    request_body(content = ImportForm, content_type = "multipart/form-data"),
    responses((status = OK, body = ImportPreview)))]
pub async fn preview_list(
    State(service): State<Service>,
    caller: Caller,
    Path(club): Path<ClubId>,
    Query(options): Query<ListOptions>,
    ImportForm { file }: ImportForm,
) -> Result<Reply<ImportPreview>> {
    let MemberList { layout, doubts, entries } =
        read(&service, &caller, club, &file, &options).await?;
    Ok(Reply::ok(ImportPreview {
        layout,
        questions: doubts,
        total: entries.len(),
        unreadable: entries.iter().filter(|entry| entry.fault.is_some()).count(),
        rows: entries.into_iter().take(PREVIEW_ROWS).map(Into::into).collect(),
    }))
}

async fn read(
    service: &Service,
    caller: &Caller,
    club: ClubId,
    file: &Bytes,
    options: &ListOptions,
) -> Result<MemberList> {
    let club = caller.managed_club(club).await?;
    let (file, options, today) =
        (file.clone(), options.clone(), club.time_zone.today(service.now()));
    aside(move || read_list(&file, &options, &club.currency, today)).await
}
