//! Rules, categories, courts, holidays, blocks and prices, each after what it refers to.

use axum::http::Method;
use deuce_contracts::{Name, TimeOfDay};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::Result;
use serde_json::{Value, json};

use super::{
    content,
    site::{Ids, Site, id_in},
};
use crate::domain::{
    document::{
        ImportBlock, ImportClub, ImportCourt, ImportOpeningHours, ImportPrices, ImportRate,
    },
    line::ImportLine,
};

/// One of a club's lists in the court service.
struct Shelf<'a> {
    site: &'a Site<'a>,
    path: &'static str,
    id_field: String,
    existing: Vec<Value>,
    ids: Ids,
}

pub async fn run(site: &Site<'_>, club: &ImportClub) -> Result<()> {
    let Some(facilities) = &club.facilities else { return Ok(()) };
    if let Some(rules) = &facilities.rules {
        site.amend("rules", "rules", Ok(json!(rules))).await?;
    }
    let mut categories = Shelf::open(site, "category", "court-categories").await?;
    for category in &facilities.categories {
        categories.put("category", &category.external_id, Ok(json!(category))).await?;
    }
    let mut courts = Shelf::open(site, "court", "courts").await?;
    for court in &facilities.courts {
        let wanted = court_fields(court, facilities.opening_hours.as_ref(), &categories.ids);
        let has_failed = courts.put("court", &court.external_id, wanted).await?;
        if let (Some(photo), false) = (&court.photo, has_failed) {
            content::court_photo(site, court, photo).await?;
        }
    }
    let mut blocks = Shelf::open(site, "block", "blocks").await?;
    for holiday in &facilities.holidays {
        let mut wanted = json!(holiday);
        wanted["kind"] = "holiday".into();
        blocks.put("holiday", &holiday.external_id, Ok(wanted)).await?;
    }
    for block in &facilities.blocks {
        blocks.put("block", &block.external_id, block_fields(block, &courts.ids)).await?;
    }
    if let Some(prices) = &facilities.prices {
        site.amend("prices", "prices", price_table(prices, &courts.ids, &categories.ids)).await?;
    }
    Ok(())
}

impl<'a> Shelf<'a> {
    async fn open(site: &'a Site<'a>, entity: &'static str, path: &'static str) -> Result<Self> {
        let (existing, id_field) = (site.all(path).await?, format!("{entity}Id"));
        Ok(Self { site, path, ids: Ids::new(entity, &existing, &id_field), id_field, existing })
    }

    /// True if it failed.
    async fn put(
        &mut self,
        entity: &str,
        external_id: &Name,
        wanted: Result<Value>,
    ) -> Result<bool> {
        let blank = self.site.line(entity, Some(external_id));
        let work = self.upsert(blank.clone(), external_id, wanted);
        let line = self.site.single_step(blank, work).await?;
        self.ids.note(external_id, &line);
        // Each is taken over once.
        self.existing.retain(|it| id_in(it, &self.id_field) != line.internal_id);
        Ok(line.has_failed())
    }

    /// What was added by hand under the same name is taken over, not doubled.
    async fn upsert(
        &self,
        line: ImportLine,
        external_id: &Name,
        wanted: Result<Value>,
    ) -> Result<ImportLine> {
        let (run, path, wanted) = (self.site.run, self.site.path(self.path), wanted?);
        let by_id = self.existing.iter().find(|it| it["externalId"] == **external_id);
        let by_name = || {
            let unclaimed = self.existing.iter().filter(|it| it["externalId"].is_null());
            unclaimed.filter(|it| it["name"].is_string()).find(|it| it["name"] == wanted["name"])
        };
        let Some(existing) = by_id.or_else(by_name) else {
            ensure(self.ids.of(external_id).is_err(), || {
                Refusal::invalid("duplicate_row", "an earlier item has the same externalId")
            })?;
            ensure(line.entity != "court" || !wanted["opens"].is_null(), || {
                Refusal::malformed(
                    "malformed",
                    "a new court needs openingHours: its own, or the facilities'",
                )
            })?;
            return run.create(line, &path, &self.id_field, wanted).await;
        };
        let internal_id = id_in(existing, &self.id_field);
        let path = format!("{path}/{}", internal_id.unwrap_or_default());
        run.update(
            ImportLine { internal_id, ..line },
            (Method::PUT, &path),
            existing.clone(),
            wanted,
        )
        .await
    }
}

fn court_fields(
    court: &ImportCourt,
    usual: Option<&ImportOpeningHours>,
    categories: &Ids,
) -> Result<Value> {
    let hours = court.opening_hours.as_ref().or(usual);
    Ok(json!({
        "externalId": court.external_id,
        "name": court.name,
        "opens": hours.map(|it| it.opens),
        "closes": hours.map(|it| it.closes),
        "hours": hours.map(|it| &it.hours),
        "pricePerHour": court.price_per_hour,
        "categoryId": court.category.as_ref().map(|it| categories.of(it)).transpose()?,
    }))
}

fn block_fields(block: &ImportBlock, courts: &Ids) -> Result<Value> {
    Ok(json!({
        "externalId": block.external_id,
        "title": block.title,
        "courtIds": block.courts.as_ref().map(|them| courts.of_all(them)).transpose()?,
        "from": block.from,
        "to": block.to,
        "weekdays": block.weekdays,
        "startTime": block.start_time,
        "endTime": block.end_time,
    }))
}

/// Rates are spelled out as the court service shows them, so that equal tables compare equal.
fn price_table(prices: &ImportPrices, courts: &Ids, categories: &Ids) -> Result<Value> {
    let rate = |rate: &ImportRate| {
        Ok(json!({
            "courtIds": courts.of_all(&rate.courts)?,
            "categoryId": rate.category.as_ref().map(|it| categories.of(it)).transpose()?,
            "weekdays": rate.weekdays,
            "startTime": rate.start_time.unwrap_or(TimeOfDay::START_OF_DAY),
            "endTime": rate.end_time.unwrap_or(TimeOfDay::END_OF_DAY),
            "plan": rate.plan,
            "pricePerHour": rate.price_per_hour,
        }))
    };
    let rates =
        prices.rates.as_ref().map(|rates| rates.iter().map(rate).collect::<Result<Vec<_>>>());
    Ok(json!({"guestFee": prices.guest_fee, "rates": rates.transpose()?}))
}
