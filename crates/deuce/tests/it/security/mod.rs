//! What docs/security.md promises.

mod connections;
mod erasure;
mod export;
mod limits;
mod routes;
mod throttles;
mod tls;

/// The value of a flag such as `--redis-url=…`.
fn flag<'a>(flags: &'a [String], name: &str) -> &'a str {
    flags.iter().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('=')).expect("that flag")
}
