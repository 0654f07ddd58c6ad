//! One saga at work in one club, and the upsert that its steps share.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use axum::http::Method;
use deuce_contracts::{ClubId, Currency, Name, Zone};
use deuce_kernel::Refusal;
use deuce_runtime::{Error, Result};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use uuid::Uuid;

use super::Run;
use crate::{
    api::{Api, Payload},
    domain::{line::ImportLine, task::ImportSaga},
};

/// Stands for what a dry run would have created.
pub const IMAGINED: Uuid = Uuid::max();

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClubFacts {
    pub club_id: ClubId,
    pub time_zone: Zone,
    pub currency: Currency,
}

impl ClubFacts {
    pub async fn get(api: &Api, club: ClubId) -> Result<Self> {
        api.get(&format!("/clubs/{club}")).await
    }

    pub fn exists(&self) -> bool {
        self.club_id.0 != IMAGINED
    }
}

pub struct Site<'a> {
    pub run: &'a Run,
    pub club: &'a ClubFacts,
    /// How many rows make one step.
    pub batch: usize,
    place: String,
    steps: AtomicU32,
    has_failed: AtomicBool,
}

/// Deuce's ids of one kind of thing, by external id.
pub struct Ids {
    entity: &'static str,
    known: HashMap<String, Uuid>,
}

impl<'a> Site<'a> {
    pub fn new(run: &'a Run, club: &'a ClubFacts, place: String, batch: usize) -> Self {
        Self {
            run,
            club,
            batch,
            place,
            steps: AtomicU32::new(0),
            has_failed: AtomicBool::new(false),
        }
    }

    pub fn path(&self, rest: &str) -> String {
        format!("/clubs/{}/{rest}", self.club.club_id)
    }

    /// Null for a club that a dry run imagines.
    pub async fn get(&self, rest: &str) -> Result<Value> {
        if self.club.exists() { self.run.api.get(&self.path(rest)).await } else { Ok(Value::Null) }
    }

    pub async fn all<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>> {
        if self.club.exists() { self.run.api.all(&self.path(rest)).await } else { Ok(vec![]) }
    }

    pub fn line(&self, entity: &str, external_id: Option<&str>) -> ImportLine {
        let club_id = self.club.exists().then_some(self.club.club_id);
        ImportLine { club_id, ..ImportLine::new(entity, external_id) }
    }

    /// Every attempt must ask for its keys in the same order.
    pub fn next_key(&self) -> String {
        format!("{}-{:07}", self.place, self.steps.fetch_add(1, Relaxed))
    }

    pub async fn single_step(
        &self,
        blank: ImportLine,
        work: impl Future<Output = Result<ImportLine>>,
    ) -> Result<ImportLine> {
        let line = self.run.single_step(self.next_key(), blank, work).await?;
        self.has_failed.fetch_or(line.has_failed(), Relaxed);
        Ok(line)
    }

    /// Brings something that a club has one of, such as its rules, to what is wanted.
    pub async fn amend(&self, entity: &str, rest: &str, wanted: Result<Value>) -> Result<bool> {
        let work = async {
            let (line, path) = (self.line(entity, None), self.path(rest));
            self.run.update(line, (Method::PUT, &path), self.get(rest).await?, wanted?).await
        };
        Ok(!self.single_step(self.line(entity, None), work).await?.has_failed())
    }

    /// Writes down a refusal that ended the saga early. True if no step failed.
    pub async fn end(self, saga: ImportSaga, ended: Result<()>) -> Result<bool> {
        let Err(error) = ended else { return Ok(!self.has_failed.into_inner()) };
        let line = self.line(&format!("{saga:?}").to_lowercase(), None);
        let key = format!("{}-end", self.place);
        self.run.single_step(key, line, async { Err(error) }).await.map(|_| false)
    }
}

impl Run {
    /// Lays the wanted fields over the existing ones, and sends the result if that changes any.
    pub(super) async fn update(
        &self,
        mut line: ImportLine,
        (method, path): (Method, &str),
        mut existing: Value,
        wanted: Value,
    ) -> Result<ImportLine> {
        for (field, value) in wanted.as_object().into_iter().flatten() {
            if !value.is_null() && existing[field] != *value {
                existing[field] = value.clone();
                line.change(field);
            }
        }
        if !line.changes.is_empty() {
            self.write(&mut line, method, path, &existing).await?;
        }
        Ok(line)
    }

    pub(super) async fn create(
        &self,
        mut line: ImportLine,
        path: &str,
        id_field: &str,
        mut wanted: Value,
    ) -> Result<ImportLine> {
        wanted.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
        line.create();
        line.internal_id =
            id_in(&self.write(&mut line, Method::POST, path, &wanted).await?, id_field);
        Ok(line)
    }

    /// Null in a dry run, and after a refusal, which goes into the line.
    async fn write(
        &self,
        line: &mut ImportLine,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Value> {
        if self.import.dry_run {
            return Ok(Value::Null);
        }
        match self.api.send(method, path, &Payload::json(body)?).await {
            Err(Error::Refused(refusal)) => {
                line.fail(refusal);
                Ok(Value::Null)
            }
            answer => answer,
        }
    }
}

pub fn id_in(thing: &Value, field: &str) -> Option<Uuid> {
    thing[field].as_str()?.parse().ok()
}

impl Ids {
    pub fn new(entity: &'static str, existing: &[Value], id_field: &str) -> Self {
        let pair = |it: &Value| Some((it["externalId"].as_str()?.to_owned(), id_in(it, id_field)?));
        Self { entity, known: existing.iter().filter_map(pair).collect() }
    }

    /// Nothing may build on a step that failed.
    pub fn note(&mut self, external_id: &Name, line: &ImportLine) {
        match line.has_failed() {
            true => self.known.remove(&**external_id),
            false => {
                self.known.insert(external_id.to_string(), line.internal_id.unwrap_or(IMAGINED))
            }
        };
    }

    pub fn of(&self, external_id: &Name) -> Result<Uuid> {
        let unknown = || {
            let entity = self.entity;
            let detail =
                format!("it needs the {entity} \"{external_id}\", which is unknown or has failed");
            Refusal::not_found("missing_dependency", detail).into()
        };
        self.known.get(&**external_id).copied().ok_or_else(unknown)
    }

    pub fn of_all(&self, external_ids: &[Name]) -> Result<Vec<Uuid>> {
        external_ids.iter().map(|id| self.of(id)).collect()
    }
}
