//! The templates, and the filters that they use. Everything that they print is escaped.

mod dates;
mod words;

pub use dates::WEEKDAYS;

use minijinja::{
    Environment, Error, State, UndefinedBehavior, Value, escape_formatter, syntax::SyntaxConfig,
    value::Kwargs,
};
use rust_embed::Embed;

use crate::{assets, fields::Fields, money::Unit};

#[derive(Embed)]
#[folder = "templates"]
struct Templates;

pub fn templates() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the usual delimiters"));
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_formatter(|output, state, value| {
        if value.is_none() { Ok(()) } else { escape_formatter(output, state, value) }
    });
    environment.set_loader(|name| {
        Ok(Templates::get(name).map(|file| String::from_utf8_lossy(&file.data).into_owned()))
    });

    environment.add_global("assets", assets::version());
    environment.add_function("here", here);
    environment.add_function("symbol", |state: &State| unit(state).symbol);
    environment.add_filter("money", |state: &State, units: i64| unit(state).display(units));
    environment.add_filter("amount", |state: &State, units: Option<i64>| {
        units.map(|units| unit(state).plain(units))
    });
    environment.add_filter("pairs", pairs);
    environment.add_filter("excerpt", excerpt);
    environment.add_filter("initials", initials);
    environment.add_filter("hue", |id: &str| id.bytes().map(usize::from).sum::<usize>() % 6);
    dates::register(&mut environment);
    words::register(&mut environment);
    environment
}

fn of_club(state: &State, field: &str) -> Option<String> {
    state.lookup("club")?.get_attr(field).ok()?.as_str().map(str::to_owned)
}

fn unit(state: &State) -> Unit {
    Unit::of(&of_club(state, "currency").unwrap_or_default())
}

/// This page's address with some of its query changed, from the start of its list.
fn here(state: &State, changes: Kwargs) -> Result<String, Error> {
    let url = state.lookup("url").unwrap_or_default().to_string();
    let (path, old) = url.split_once('?').unwrap_or((&url, ""));
    let (old, mut query) =
        (Fields::parse(old.as_bytes()), form_urlencoded::Serializer::new(String::new()));
    query.extend_pairs(old.pairs().filter(|(name, _)| *name != "cursor" && !changes.has(name)));
    for name in changes.args() {
        if let Some(value) = changes.get::<Option<Value>>(name)? {
            query.append_pair(name, &value.to_string());
        }
    }
    Ok(format!("{path}?{}", query.finish()).trim_end_matches('?').to_owned())
}

/// Each item's id and name, as a choice takes them.
fn pairs(items: Vec<Value>, id: &str) -> Result<Vec<Vec<Value>>, Error> {
    items.iter().map(|item| Ok(vec![item.get_attr(id)?, item.get_attr("name")?])).collect()
}

/// The start of a value's JSON.
fn excerpt(value: Value) -> String {
    const LONGEST: usize = 700;
    let json = serde_json::to_string_pretty(&value).unwrap_or_default();
    match json.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &json[..end]),
        None => json,
    }
}

fn initials(name: &str) -> String {
    let mut letters =
        name.split_whitespace().filter_map(|word| word.chars().find(|it| it.is_alphanumeric()));
    letters.next().into_iter().chain(letters.next_back()).flat_map(char::to_uppercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_template_compiles_and_escapes_what_it_prints() {
        let environment = templates();
        for name in Templates::iter() {
            let source = environment.get_template(&name).unwrap().source().to_owned();
            assert!(name.ends_with(".html"), "{name} would not be escaped");
            for banned in ["|safe", "| safe", "autoescape", "style=", "<style"] {
                assert!(!source.contains(banned), "{name} has {banned}");
            }
        }
    }
}
