//! Whole organisations.

use axum::body::Body;
use deuce_contracts::{DryRun, member::Role};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result,
    http::{Call, Query, Reply, read_body},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::tasks::{ImportView, Order, accept};
use crate::{
    ImportSaga, Settings,
    domain::document::ImportDocument,
    reading::{aside, read_document},
    uploads,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Selection {
    /// The sagas to run, separated by commas. Unless given, all that are switched on.
    #[param(example = "organisation,products")]
    sagas: Option<String>,
}

/// Import a federation or a club from one JSON or YAML document
#[utoipa::path(post, path = "/imports", params(DryRun, Selection),
    request_body(content((ImportDocument = "application/json"), (ImportDocument = "application/yaml"))),
    responses((status = ACCEPTED, body = ImportView)))]
pub async fn import_document(
    call: Call,
    caller: Caller,
    Query(trial): Query<DryRun>,
    Query(selection): Query<Selection>,
    body: Body,
) -> Result<Reply<ImportView>> {
    may_import(&caller)?;
    let sagas = selection.among(&Settings::of(&call))?;
    let file = read_body(body, uploads::LARGEST).await?;
    let (bytes, running) = (file.clone(), sagas.clone());
    let total =
        aside(move || Ok(read_document(&bytes)?.clubs.iter().map(|it| it.size(&running)).sum()));
    accept(&call, &caller, trial, Order { file: &file, list: None, sagas, total: total.await? })
        .await
}

/// What the caller may do in which club is up to the services that the task calls.
pub fn may_import(caller: &Caller) -> Result<(), Refusal> {
    ensure(caller.member.role != Role::Member, || {
        Refusal::forbidden("forbidden", "only a manager can do this")
    })
}

impl Selection {
    fn among(self, Settings { off, .. }: &Settings) -> Result<Vec<ImportSaga>, Refusal> {
        let Some(names) = self.sagas else {
            return Ok(ImportSaga::ALL.into_iter().filter(|saga| !off.contains(saga)).collect());
        };
        let saga = |name: &str| {
            let saga = name
                .parse()
                .map_err(|why| Refusal::invalid("invalid_value", format!("sagas: {why}")))?;
            let is_off =
                || Refusal::conflict("saga_off", format!("sagas: {name} is switched off here"));
            ensure(!off.contains(&saga), is_off).map(|()| saga)
        };
        names.split(',').map(saga).collect()
    }
}

/// Get the JSON Schema of the document
#[utoipa::path(get, path = "/imports/schema", security(()), responses((status = OK, body = Object)))]
pub async fn get_schema() -> Result<Reply<Value>> {
    let mut parts = vec![];
    ImportDocument::schemas(&mut parts);
    let mut schema = json!(ImportDocument::schema());
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["$defs"] =
        Map::from_iter(parts.into_iter().map(|(name, part)| (name, json!(part)))).into();
    Ok(Reply::ok(serde_json::from_str(
        &schema.to_string().replace("#/components/schemas/", "#/$defs/"),
    )?))
}
