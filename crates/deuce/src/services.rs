//! The one list of services. Adding a service is adding it here.

use deuce_runtime::Blueprint;

pub const GATEWAY: &str = "gateway";

pub fn blueprints() -> Vec<Blueprint> {
    vec![
        deuce_member::blueprint(),
        deuce_court::blueprint(),
        deuce_partner_request::blueprint(),
        deuce_wallet::blueprint(),
        deuce_bulletin::blueprint(),
        deuce_ingestion::blueprint(),
    ]
}

/// The services that have events, so all but the gateway.
pub fn names() -> Vec<&'static str> {
    blueprints().iter().map(Blueprint::name).collect()
}

/// For the command line: turns what was typed into a service's name.
pub fn named(text: &str) -> Result<&'static str, String> {
    among(names(), text)
}

pub fn named_or_gateway(text: &str) -> Result<&'static str, String> {
    among([vec![GATEWAY], names()].concat(), text)
}

fn among(names: Vec<&'static str>, text: &str) -> Result<&'static str, String> {
    names
        .iter()
        .copied()
        .find(|name| *name == text)
        .ok_or_else(|| format!("expected one of {}", names.join(", ")))
}
