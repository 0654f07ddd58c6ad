//! One day of a club's courts, as a table with a column for each court.

use axum::{Router, routing::get};
use deuce_contracts::{Day, Slot, TimeOfDay};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Page,
    roles::{Manager, Player},
    visit::{Visit, each, text},
};

/// Further courts go on further pages, which keeps each page small.
const MOST_CELLS: usize = 400;

pub fn routes() -> Router {
    Router::new()
        .route("/courts", get(|Player(visit)| show(visit, "play/courts")))
        .route("/clubs/{club}/schedule", get(|Manager(visit)| show(visit, "manage/schedule")))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase", tag = "kind", content = "by")]
enum Use<'a> {
    Free,
    Closed,
    Booked(&'a Value),
    Blocked(&'a Value),
}

#[derive(Debug, PartialEq, Serialize)]
struct Cell<'a> {
    #[serde(flatten)]
    used: Use<'a>,
    column: usize,
    rows: usize,
}

async fn show(visit: Visit, template: &str) -> Page {
    let (today, now) = visit.now();
    let date = visit.query.parsed("date")?.unwrap_or(today);
    let grid = visit.find(&visit.in_club("/grid"), json!({"date": date})).await?;
    let slots = slots(&grid, date, if date == today { now } else { TimeOfDay::START_OF_DAY });

    let all: Vec<_> = each(&grid["courts"]).collect();
    let pages: Vec<_> = all.chunks((MOST_CELLS / slots.len().max(1)).clamp(1, 12)).collect();
    let number = visit.query.parsed("courts")?.unwrap_or(0);
    let courts = pages.get(number).copied().unwrap_or_default();
    let rows = rows(&grid, courts, &slots);

    let booked = rows.iter().flatten().filter_map(|cell| match cell.used {
        Use::Booked(booking) => Some(booking),
        _ => None,
    });
    let people = visit.people(booked.collect::<Vec<_>>()).await?;
    let rows = slots
        .iter()
        .zip(&rows)
        .map(|(slot, cells)| json!({"time": slot.start_time, "cells": cells}));
    let pages = pages.iter().map(|page| json!([page[0]["name"], page[page.len() - 1]["name"]]));
    let page = json!({
        "date": date,
        "rules": grid["rules"],
        "courts": courts,
        "pages": Vec::from_iter(pages),
        "number": number,
        "rows": Vec::from_iter(rows),
        "people": people,
    });
    visit.render(template, page)
}

/// The slots from the first opening, or the one in which `from` falls, to the last closing.
fn slots(grid: &Value, date: Day, from: TimeOfDay) -> Vec<Slot> {
    let step = grid["rules"]["slotMinutes"].as_u64().unwrap_or(30) as u16;
    let hours = each(&grid["courts"]).filter_map(|court| span(court, date, "opens", "closes"));
    let spans = hours.chain(each(&grid["bookings"]).filter_map(|it| taken(it, date)));
    let first =
        spans.clone().map(|span| span.start_time).min().map_or(0, |it| it.max(from).minutes());
    let last = spans.map(|span| span.end_time.minutes()).max().unwrap_or(0);
    let slot = |start| {
        let start_time = TimeOfDay::from_minutes(start)?;
        let end_time = start_time.plus_minutes(step).unwrap_or(TimeOfDay::END_OF_DAY);
        Some(Slot { date, start_time, end_time })
    };
    (first / step * step..last).step_by(step.into()).filter_map(slot).collect()
}

/// A cell spans the rows of one booking, block or closed time, and is listed in the first.
fn rows<'a>(grid: &'a Value, courts: &[&Value], slots: &[Slot]) -> Vec<Vec<Cell<'a>>> {
    let mut rows: Vec<Vec<Cell>> = slots.iter().map(|_| vec![]).collect();
    for (column, court) in courts.iter().enumerate() {
        let id = &court["courtId"];
        let bookings: Vec<_> = each(&grid["bookings"]).filter(|it| it["courtId"] == *id).collect();
        let is_here = |block: &&Value| {
            block["courtIds"][0].is_null() || each(&block["courtIds"]).any(|it| it == id)
        };
        let blocks: Vec<_> = each(&grid["blocks"]).filter(is_here).collect();
        let use_of = |slot: &Slot| {
            let covers = |it: &&&Value| taken(it, slot.date).is_some_and(|it| it.overlaps(slot));
            let is_open =
                span(court, slot.date, "opens", "closes").is_some_and(|it| it.contains(slot));
            match (bookings.iter().find(covers), blocks.iter().find(covers)) {
                (Some(booking), _) => Use::Booked(booking),
                _ if !is_open => Use::Closed,
                (_, Some(block)) => Use::Blocked(block),
                _ => Use::Free,
            }
        };
        let (uses, mut row) = (Vec::from_iter(slots.iter().map(use_of)), 0);
        for run in uses.chunk_by(|one, next| one == next && *one != Use::Free) {
            rows[row].push(Cell { used: run[0], column, rows: run.len() });
            row += run.len();
        }
    }
    rows
}

fn taken(by: &Value, date: Day) -> Option<Slot> {
    span(by, date, "startTime", "endTime")
}

fn span(of: &Value, date: Day, start: &str, end: &str) -> Option<Slot> {
    let time = |field: &str| text(&of[field]).parse().ok();
    Some(Slot { date, start_time: time(start)?, end_time: time(end)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_booking_spans_its_rows_and_each_free_slot_has_its_own() {
        let grid = json!({
            "rules": {"slotMinutes": 30},
            "courts": [
                {"courtId": "a", "opens": "21:30", "closes": "24:00"},
                {"courtId": "b", "opens": null, "closes": null},
            ],
            "bookings": [{"courtId": "a", "startTime": "22:00", "endTime": "23:00"}],
            "blocks": [{"courtIds": [], "startTime": "22:30", "endTime": "23:15"}],
        });
        let slots = slots(&grid, "2027-07-06".parse().unwrap(), TimeOfDay::START_OF_DAY);
        let cell = |used, column, rows| Cell { used, column, rows };
        assert_eq!(
            rows(&grid, &Vec::from_iter(each(&grid["courts"])), &slots),
            [
                vec![cell(Use::Free, 0, 1), cell(Use::Closed, 1, 5)],
                vec![cell(Use::Booked(&grid["bookings"][0]), 0, 2)],
                vec![],
                vec![cell(Use::Blocked(&grid["blocks"][0]), 0, 1)],
                vec![cell(Use::Free, 0, 1)],
            ]
        );
    }
}
