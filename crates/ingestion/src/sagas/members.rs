//! Rows about members and their wallets, written in bulk. A bad row fails alone.

use std::collections::HashSet;

use deuce_contracts::{MemberId, Money, Name};
use deuce_runtime::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::site::Site;
use crate::{
    domain::{
        document::ImportPastEntry,
        line::{ImportFault, ImportLine, ImportOperation},
        person::{Details, Entry},
        roster::{Placed, Roster},
    },
    reading::{ImportLayout, aside},
};

/// Each is hashed while its call waits.
const PASSWORDS_PER_CALL: usize = 10;

pub struct Row {
    number: u32,
    key: Option<Box<str>>,
    placed: Result<Placed, Box<ImportFault>>,
    purse: Option<Box<Purse>>,
    /// The member is this import's own, even if an earlier attempt added them.
    is_created: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purse {
    pub opening_balance: Option<Money>,
    pub entries: Vec<ImportPastEntry>,
    pub credit_line: Option<Money>,
    /// The opening balance as a list spells it.
    #[serde(skip)]
    pub written: Option<Box<str>>,
}

/// What a document wants for a member whom it names.
#[derive(Default)]
pub struct Wish {
    pub details: Details,
    pub purse: Option<Purse>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item<T> {
    member_id: MemberId,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Write<'a> {
    Add(&'a Details),
    Edit(&'a Details),
}

#[derive(Deserialize)]
#[serde(tag = "result", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
enum Outcome {
    Created,
    Updated,
    Unchanged,
    PendingApproval,
    Failed { reason: String, reason_detail: String },
}

/// The club's members, fetched when the first saga needs them.
pub async fn roster<'r>(site: &Site<'_>, kept: &'r mut Option<Roster>) -> Result<&'r mut Roster> {
    let roster = match kept.take() {
        Some(roster) => roster,
        None => place(site, vec![]).await?.0,
    };
    Ok(kept.insert(roster))
}

/// Finds each entry's member. A new one gets an id that every attempt arrives at.
pub async fn place(site: &Site<'_>, entries: Vec<Entry>) -> Result<(Roster, Vec<Row>)> {
    let known = site.all("members").await?;
    let seed = Uuid::new_v5(&site.run.import.import_id.0, site.club.club_id.0.as_bytes());
    aside(move || {
        let mut roster = Roster::new(known);
        let rows = entries.into_iter().map(|mut entry| {
            let (number, key) = (entry.row, entry.details.key().map(Box::from));
            let written = entry.written_balance.take();
            let purse = entry.balance.map(|it| {
                Box::new(Purse { opening_balance: Some(it), written, ..Purse::default() })
            });
            let new_id = id_for(seed, number);
            let placed = roster.place(entry, new_id).map_err(Box::new);
            let is_created = placed.as_ref().is_ok_and(|it| it.member_id == new_id);
            Row { number, key, placed, purse, is_created }
        });
        let rows = rows.collect();
        Ok((roster, rows))
    })
    .await
}

/// Neighbouring rows get neighbouring ids, which keeps the stores' index writes together.
fn id_for(seed: Uuid, row: u32) -> MemberId {
    MemberId::numbered(seed.as_u128().wrapping_add(row.into()))
}

/// Rows for members whom a document names by their external id or number.
pub fn named(roster: &mut Roster, wishes: Vec<(u32, Name, Result<Wish, ImportFault>)>) -> Vec<Row> {
    let mut seen = HashSet::new();
    let rows = wishes.into_iter().map(|(number, name, wish)| {
        let mut purse = None;
        let placed = wish.and_then(|wish| {
            let member = roster.named(&name).ok_or_else(|| unknown("member", &name))?;
            if !seen.insert(member.member_id) {
                return Err(ImportFault::new("duplicate_row", "the member is listed twice")
                    .at("member", &name));
            }
            purse = wish.purse.map(Box::new);
            let news = member.details.absorb(wish.details);
            Ok(Placed { member_id: member.member_id, is_new: member.is_new, news })
        });
        Row {
            number,
            key: Some(Box::from(&*name)),
            placed: placed.map_err(Box::new),
            purse,
            is_created: false,
        }
    });
    rows.collect()
}

pub fn unknown(column: &str, name: &Name) -> ImportFault {
    let detail = "no member of the club has this external id or member number";
    ImportFault::new("unknown_member", detail).at(column, name)
}

pub async fn write(
    site: &Site<'_>,
    entity: &str,
    rows: Vec<Row>,
    layout: Option<&ImportLayout>,
) -> Result<()> {
    let mut steps = vec![];
    for batch in rows.chunks(site.batch) {
        let key = site.next_key();
        steps.push(Box::pin(async move {
            let work = write_batch(site, entity, batch, layout);
            site.run.step(key, &site.club.currency, work).await.map(drop)
        }));
    }
    site.run.side_by_side(steps).await.map(drop)
}

async fn write_batch(
    site: &Site<'_>,
    entity: &str,
    rows: &[Row],
    layout: Option<&ImportLayout>,
) -> Result<Vec<ImportLine>> {
    let mut lines = Vec::from_iter(rows.iter().map(|row| row.line(site, entity)));
    if !site.run.import.dry_run {
        write_members(site, rows, &mut lines).await?;
    }
    write_wallets(site, rows, &mut lines).await?;
    for column in lines.iter_mut().filter_map(|line| line.fault.as_mut()?.column.as_mut()) {
        let mut columns = layout.into_iter().flat_map(|layout| &layout.columns);
        if let Some(own) = columns.find(|it| json!(it.field) == **column) {
            column.clone_from(&own.heading);
        }
    }
    Ok(lines)
}

async fn write_members(site: &Site<'_>, rows: &[Row], lines: &mut [ImportLine]) -> Result<()> {
    let (mut items, mut concerned, mut per_call) = (vec![], vec![], rows.len());
    for (row, line) in rows.iter().zip(lines) {
        let Ok(Placed { member_id, is_new, news }) = &row.placed else { continue };
        if news.fields().next().is_some() {
            let content =
                if *is_new && row.is_created { Write::Add(news) } else { Write::Edit(news) };
            items.push(Item { member_id: *member_id, content });
            concerned.push((news, line));
            per_call = if news.password.is_some() { PASSWORDS_PER_CALL } else { per_call };
        }
    }
    let (path, mut outcomes) = (site.path("member-imports"), vec![]);
    for items in items.chunks(per_call) {
        outcomes.extend(site.run.api.bulk::<Outcome>(&path, "members", items).await?);
    }
    for ((news, line), outcome) in concerned.into_iter().zip(outcomes) {
        if let Outcome::Failed { reason, reason_detail } = outcome {
            // The member service begins its detail with the field.
            let column = reason_detail.split_once(':').map(|(field, _)| field.to_owned());
            let value = column.as_ref().and_then(|field| news.quote(field));
            line.internal_id.take_if(|_| line.operation == ImportOperation::Create);
            line.fail(ImportFault { column, value, ..ImportFault::new(&reason, reason_detail) });
        }
    }
    Ok(())
}

async fn write_wallets(site: &Site<'_>, rows: &[Row], lines: &mut [ImportLine]) -> Result<()> {
    let dry_run = site.run.import.dry_run;
    let (mut items, mut concerned) = (vec![], vec![]);
    for (row, line) in rows.iter().zip(lines) {
        let (Ok(placed), Some(purse), false) = (&row.placed, &row.purse, line.has_failed()) else {
            continue;
        };
        if dry_run && placed.is_new {
            purse.note(
                if purse.opening_balance.is_some() { Outcome::Created } else { Outcome::Updated },
                line,
            );
        } else {
            items.push(Item { member_id: placed.member_id, content: &**purse });
            concerned.push((row.is_created, purse, line));
        }
    }
    let path = site.path(&format!("wallet-imports?dryRun={dry_run}"));
    let outcomes = site.run.api.bulk(&path, "accounts", &items).await?;
    for ((is_created, purse, line), outcome) in concerned.into_iter().zip(outcomes) {
        match outcome {
            // Only a call of this import, whose answer was lost, can have booked it.
            Outcome::Unchanged if is_created => purse.note(Outcome::Created, line),
            outcome => purse.note(outcome, line),
        }
    }
    Ok(())
}

impl Row {
    fn line(&self, site: &Site, entity: &str) -> ImportLine {
        let mut line =
            ImportLine { row: Some(self.number), ..site.line(entity, self.key.as_deref()) };
        match &self.placed {
            Err(fault) => line.fail(*fault.clone()),
            Ok(Placed { member_id, is_new, news }) => {
                let exists = !(*is_new && site.run.import.dry_run);
                line.internal_id = exists.then_some(member_id.0);
                if self.is_created {
                    line.create();
                }
                news.fields().for_each(|field| line.change(field));
            }
        }
        line
    }
}

impl Purse {
    fn note(&self, outcome: Outcome, line: &mut ImportLine) {
        match outcome {
            Outcome::Unchanged => {}
            Outcome::Updated => line.change("creditLine"),
            Outcome::Created | Outcome::PendingApproval => {
                if line.entity == "wallet" {
                    line.create()
                } else {
                    line.change("balance")
                }
                line.opening_balance = self.opening_balance;
                line.awaits_approval = matches!(outcome, Outcome::PendingApproval);
            }
            Outcome::Failed { reason, reason_detail } => {
                let fault = ImportFault::new(&reason, reason_detail);
                line.fail(match (&self.written, self.opening_balance) {
                    (Some(written), _) => fault.at("balance", written),
                    (None, Some(amount)) => fault.at("openingBalance", amount.get()),
                    (None, None) => fault,
                });
            }
        }
    }
}
