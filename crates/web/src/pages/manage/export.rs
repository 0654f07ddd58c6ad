//! The treasurer's export. The wallet service knows members only by id, so names are added here.

use std::{collections::HashMap, io};

use axum::{body::Body, response::Response};
use deuce_contracts::spreadsheet::guard;
use futures::{AsyncBufReadExt, StreamExt, TryStreamExt};
use serde_json::{Value, json};

use crate::{
    Page, Result,
    fields::with_query,
    money::Unit,
    roles::Manager,
    visit::{Visit, each, text},
};

/// Each member's name and number, by id.
type Roll = HashMap<String, [String; 2]>;

pub async fn download(Manager(visit): Manager) -> Page {
    let (roll, unit) = (roll(&visit).await?, visit.unit());
    let path = with_query(&visit.in_club("/wallet-export"), visit.query.texts(&["from", "to"]));
    let (head, body) = visit.relay(&path).await?.into_parts();
    let lines = body.into_data_stream().map_err(io::Error::other).into_async_read().lines();
    let lines = lines.enumerate().map(move |(number, line)| match number {
        0 => Ok(format!("{},name,memberNumber,amount\n", line?).into_bytes()),
        _ => extended(line?, &roll, &unit),
    });
    Ok(Response::from_parts(head, Body::from_stream(lines)))
}

async fn roll(visit: &Visit) -> Result<Roll> {
    let (mut roll, mut cursor) = (Roll::new(), Value::Null);
    loop {
        let query = json!({"limit": 500, "cursor": cursor});
        let mut page = visit.find(&visit.in_club("/members"), query).await?;
        roll.extend(each(&page["items"]).map(|member| {
            let cells = ["name", "memberNumber"].map(|field| guard(text(&member[field])));
            (text(&member["memberId"]).to_owned(), cells)
        }));
        cursor = page["nextCursor"].take();
        if cursor.is_null() {
            return Ok(roll);
        }
    }
}

/// A row is one line, and its cells up to the amount are never quoted.
fn extended(line: String, roll: &Roll, unit: &Unit) -> io::Result<Vec<u8>> {
    let mut cells = line.split(',').skip(3);
    let [name, number] = cells.next().and_then(|id| roll.get(id)).cloned().unwrap_or_default();
    let amount = cells.next().unwrap_or_default().parse().map_err(io::Error::other)?;
    let mut row = csv::Writer::from_writer(format!("{line},").into_bytes());
    row.write_record([name, number, unit.plain(amount)])?;
    row.into_inner().map_err(|error| error.into_error())
}
