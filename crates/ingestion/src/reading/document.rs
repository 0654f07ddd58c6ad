//! An organisation as JSON or YAML.

use std::collections::HashSet;

use deuce_kernel::{Refusal, ensure};
use deuce_runtime::http::parse_json;

use super::{MOST_ROWS, text, too_large};
use crate::domain::document::{ImportClub, ImportDocument};

/// A value takes far more memory than the three bytes in which it can be written.
const MOST_VALUES: usize = 2_000_000;

pub fn read_document(file: &[u8]) -> Result<ImportDocument, Refusal> {
    let text = text::decode(file)?;
    let too_many = || too_large(format!("it has over {MOST_VALUES} values; split it"));
    let document: ImportDocument = if text.trim_start().starts_with('{') {
        ensure(text.matches([',', '{']).count() <= MOST_VALUES, too_many)?;
        parse_json(text.as_bytes())?
    } else {
        let budget = serde_saphyr::budget! {
            max_nodes: MOST_VALUES,
            max_events: 2 * MOST_VALUES,
            // Two hundred clubs may well share one price table.
            enforce_alias_anchor_ratio: false,
        };
        let options = serde_saphyr::options! { budget: budget, with_snippet: false };
        serde_saphyr::from_str_with_options(&text, options)
            .map_err(|error| Refusal::invalid("invalid_value", format!("in the YAML: {error}")))?
    };
    let members = check("clubs", &document.clubs)?;
    ensure(members <= MOST_ROWS, || {
        too_large(format!("it has over {MOST_ROWS} members; split it"))
    })?;
    Ok(document)
}

/// Checks that each club can be found again, and counts the members.
fn check(path: &str, clubs: &[ImportClub]) -> Result<usize, Refusal> {
    let (mut seen, mut members) = (HashSet::new(), 0);
    for (at, club) in clubs.iter().enumerate() {
        let invalid = |why| Refusal::invalid("invalid_value", format!("{path}[{at}]: {why}"));
        ensure(club.external_id.is_some() != club.club_id.is_some(), || {
            invalid("expected either externalId or clubId")
        })?;
        ensure(seen.insert((&club.external_id, club.club_id)), || {
            invalid("an earlier club in this list has the same id")
        })?;
        members += club.members.len() + check(&format!("{path}[{at}].clubs"), &club.clubs)?;
    }
    Ok(members)
}
