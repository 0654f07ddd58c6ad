//! `deuce import`: sends a file to a running server, and follows the task to its end.

mod report;
mod session;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::multipart::{Form, Part};
use serde_json::{Map, Value};
use session::{Login, Session};
use uuid::Uuid;

const POLL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Options {
    /// A member list (CSV, TSV, XLSX, ODS), or an organisation (.json, .yaml)
    file: PathBuf,
    #[command(flatten)]
    login: Login,
    /// The club of a member list, by id or name [default: your own, or the only one]
    #[arg(long, env = "DEUCE_CLUB")]
    club: Option<String>,
    /// Change nothing, and show what would happen
    #[arg(long, env = "DEUCE_DRY_RUN")]
    dry_run: bool,
    /// What a column holds, as in Konto=balance or 3=ignore. Can be repeated
    #[arg(long, env = "DEUCE_COLUMN", value_name = "HEADING=FIELD", value_parser = column)]
    column: Vec<(String, Value)>,
    /// How to read 03/04/1971
    #[arg(long, env = "DEUCE_DATE_ORDER", value_parser = ["dayFirst", "monthFirst"])]
    date_order: Option<String>,
    /// How to read 1.234
    #[arg(long, env = "DEUCE_DECIMAL_MARK", value_parser = ["point", "comma"])]
    decimal_mark: Option<String>,
    /// The row with the headings, or 0 if there is none
    #[arg(long, env = "DEUCE_HEADER_ROW")]
    header_row: Option<u32>,
    /// The workbook's sheet, by name
    #[arg(long, env = "DEUCE_SHEET")]
    sheet: Option<String>,
    /// The sagas to run on an organisation, separated by commas [default: all]
    #[arg(long, env = "DEUCE_SAGAS")]
    sagas: Option<String>,
}

fn column(text: &str) -> Result<(String, Value), &'static str> {
    let (heading, field) = text.rsplit_once('=').ok_or("expected HEADING=FIELD")?;
    Ok((heading.to_owned(), field.into()))
}

pub async fn run(options: Options) -> Result<()> {
    let path = &options.file;
    let file = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let session = Session::open(&options.login).await?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let request = if ["json", "yaml", "yml"].iter().any(|it| extension == *it) {
        session.post("/imports").body(file)
    } else {
        let club = club(&session, options.club.as_deref()).await?;
        let form = Form::new().part("file", Part::bytes(file).file_name("members"));
        session.post(&format!("/clubs/{club}/imports")).multipart(form)
    };
    let accepted = session.send(request.query(&options.query())).await.map_err(with_flag_names)?;

    let path = format!("/imports/{}", report::text(&accepted["importId"]));
    let ended = follow(&session, &path).await?;
    let failures = session.get(&format!("{path}/history?result=FAILED&limit=500")).await?;
    print!("{}", report::summary(&ended, &failures["items"]));
    ensure!(ended["state"] == "COMPLETED", "{}", report::text(&ended["reasonDetail"]));
    ensure!(ended["failed"] == 0, "{} of {} failed", ended["failed"], ended["total"]);
    Ok(())
}

impl Options {
    fn query(&self) -> Vec<(&'static str, String)> {
        let columns = Value::from(Map::from_iter(self.column.iter().cloned()));
        let given = [
            ("dryRun", Some(self.dry_run.to_string())),
            ("columns", Some(columns.to_string())),
            ("dateOrder", self.date_order.clone()),
            ("decimalMark", self.decimal_mark.clone()),
            ("headerRow", self.header_row.map(|row| row.to_string())),
            ("sheet", self.sheet.clone()),
            ("sagas", self.sagas.clone()),
        ];
        given.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// The server's questions name query parameters.
fn with_flag_names(error: anyhow::Error) -> anyhow::Error {
    let flags = [
        ("dateOrder", "--date-order"),
        ("decimalMark", "--decimal-mark"),
        ("headerRow", "--header-row"),
        ("set sheet", "set --sheet"),
        ("in columns", "with --column"),
        (r#"{"2": "name"}"#, "2=name"),
    ];
    let message = format!("{error:#}");
    anyhow::Error::msg(flags.iter().fold(message, |text, (name, flag)| text.replace(name, flag)))
}

async fn club(session: &Session, named: Option<&str>) -> Result<String> {
    if let Some(id) = named.and_then(|text| Uuid::try_parse(text).ok()) {
        return Ok(id.to_string());
    }
    if let (None, Some(own)) = (named, session.get("/me").await?["clubId"].as_str()) {
        return Ok(own.to_owned());
    }
    let mut clubs = session.all("/clubs").await?;
    clubs.retain(|club| named.is_none_or(|name| club["name"] == name));
    match &clubs[..] {
        [only] => Ok(report::text(&only["clubId"])),
        [] => bail!("there is no such club; found one first, or check --club"),
        _ => bail!("{} clubs are possible; give --club with the id or name of one", clubs.len()),
    }
}

/// The bar shows only on a terminal.
async fn follow(session: &Session, path: &str) -> Result<Value> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}  {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    loop {
        let import =
            session.get(path).await.with_context(|| format!("the import goes on, at {path}"))?;
        if !import["endedAt"].is_null() {
            bar.finish_and_clear();
            return Ok(import);
        }
        bar.set_length(import["total"].as_u64().unwrap_or_default());
        bar.set_position(report::COUNTS.iter().filter_map(|count| import[count].as_u64()).sum());
        tokio::time::sleep(POLL).await;
    }
}
