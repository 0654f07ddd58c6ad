//! What a task did, step by step. A task that resumes reads here which steps are done.

use deuce_contracts::member::Member;
use deuce_kernel::Refusal;
use deuce_runtime::{
    Result, Service,
    http::{List, Page},
    ports::Record,
};
use jiff::SignedDuration;
use serde::Serialize;

use crate::{
    domain::{
        line::{ImportLine, ImportResult},
        task::ImportId,
    },
    reading::ImportLayout,
};

/// Lines quote member numbers and bad values, so they do not stay.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Failures are also filed by themselves, so that three are found quickly among 200,000 lines.
fn folder(id: ImportId, failures: bool) -> String {
    format!("history/{id}/{}/", if failures { "failures" } else { "steps" })
}

async fn keep(service: &Service, key: String, value: &impl Serialize) -> Result<()> {
    service.records().put_record(Record::json(key, value, Some(service.now() + LIFETIME))?).await
}

pub async fn write(
    service: &Service,
    id: ImportId,
    step: &str,
    lines: &[ImportLine],
) -> Result<()> {
    let failures = Vec::from_iter(lines.iter().filter(|line| line.has_failed()));
    if !failures.is_empty() {
        keep(service, folder(id, true) + step, &failures).await?;
    }
    keep(service, folder(id, false) + step, &lines).await
}

pub async fn step(service: &Service, id: ImportId, step: &str) -> Result<Option<Vec<ImportLine>>> {
    service.records().get(folder(id, false) + step).await
}

pub async fn forget(service: &Service, id: ImportId, member: &Member) -> Result<()> {
    for folder in [folder(id, false), folder(id, true)] {
        let mut after = String::new();
        while let Some(step) = service.records().list(&folder, &after, 1).await?.pop() {
            after.clone_from(&step.key);
            let mut lines: Vec<ImportLine> = serde_json::from_slice(&step.value)?;
            lines.iter_mut().for_each(|line| line.forget(member));
            let value = serde_json::to_vec(&lines)?;
            if value != step.value {
                service.records().put_record(Record { value, ..step }).await?;
            }
        }
    }
    Ok(())
}

pub async fn write_layout(service: &Service, id: ImportId, layout: &ImportLayout) -> Result<()> {
    keep(service, format!("history/{id}/layout"), layout).await
}

pub async fn layout(service: &Service, id: ImportId) -> Result<Option<ImportLayout>> {
    service.records().get(format!("history/{id}/layout")).await
}

/// A cursor is the last step that was read to its end, and how many lines of the next were.
pub async fn page(
    service: &Service,
    id: ImportId,
    only: Option<ImportResult>,
    page: &Page,
) -> Result<List<ImportLine>> {
    let (folder, limit) = (folder(id, only == Some(ImportResult::Failed)), page.limit()?);
    let cursor = page.after()?.unwrap_or_else(|| " 0".to_owned());
    let place = cursor.split_once(' ').and_then(|(step, lines)| Some((step, lines.parse().ok()?)));
    let place = place.filter(|(step, _)| step.bytes().all(|sign| sign.is_ascii_graphic()));
    let bad = || Refusal::invalid("invalid_value", "cursor is not a nextCursor of this list");
    let (after, mut seen): (&str, usize) = place.ok_or_else(bad)?;

    let (mut after, mut items) = (format!("{folder}{after}"), vec![]);
    loop {
        let steps = service.records().list(&folder, &after, 4).await?;
        if steps.is_empty() {
            return Ok(List { items, next_cursor: None });
        }
        for step in steps {
            let is_current = step.expires_at.is_some_and(|expiry| expiry > service.now());
            let lines: Vec<ImportLine> = serde_json::from_slice(&step.value)?;
            let unseen = lines.into_iter().enumerate().skip(std::mem::take(&mut seen));
            let wanted = |line: &ImportLine| is_current && only.is_none_or(|it| it == line.result);
            for (at, line) in unseen.filter(|(_, line)| wanted(line)) {
                if items.len() == limit {
                    let cursor = format!("{} {at}", &after[folder.len()..]);
                    return Ok(List { items, next_cursor: Some(Page::cursor_after(&cursor)) });
                }
                items.push(line);
            }
            after = step.key;
        }
    }
}
