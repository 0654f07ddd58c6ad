//! What `deuce import` prints at the end.

use deuce_contracts::Currency;
use serde_json::Value;

pub const COUNTS: [&str; 4] = ["created", "updated", "unchanged", "failed"];

pub fn summary(import: &Value, failures: &Value) -> String {
    let mut lines = Vec::from_iter(items(failures).map(failure));
    if import["failed"].as_u64().is_some_and(|all| all > lines.len() as u64) {
        lines.push(format!(
            "and more, at /imports/{}/history?result=FAILED",
            text(&import["importId"])
        ));
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    if import["dryRun"] == true {
        lines.push("Dry run: nothing was changed.".to_owned());
    }
    let mut table = Vec::from(COUNTS.map(|count| (count, text(&import[count]))));
    for (currency, units) in import["openingBalances"].as_object().into_iter().flatten() {
        table.push(("opening balances", amount(units, currency)));
    }
    if import["awaitingApproval"] != 0 {
        table.push(("awaiting approval", text(&import["awaitingApproval"])));
    }
    for (label, field) in [("ignored columns", "ignoredColumns"), ("skipped rows", "skippedRows")] {
        let all = Vec::from_iter(items(&import[field]).map(text));
        table.extend((!all.is_empty()).then(|| (label, all.join(", "))));
    }
    lines.extend(table.into_iter().map(|(label, value)| format!("{label:<18} {value}")));
    lines.join("\n") + "\n"
}

fn failure(line: &Value) -> String {
    let subject = format!("{} {}", text(&line["entity"]), text(&line["externalId"]));
    let mut place = vec![subject.trim_end().to_owned()];
    for field in ["row", "column", "value"].into_iter().filter(|it| !line[it].is_null()) {
        place.push(format!("{field} {}", line[field]));
    }
    format!("{}: {}", place.join(", "), text(&line["detail"]))
}

fn amount(units: &Value, currency: &str) -> String {
    let decimals = currency.parse::<Currency>().map_or(0, |it| it.decimals());
    let amount = units.as_f64().unwrap_or_default() / f64::from(10u32.pow(decimals));
    format!("{amount:.*} {currency}", decimals as usize)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Without the signs by which a file could steer the terminal.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace(char::is_control, " "),
        other => other.to_string(),
    }
}
