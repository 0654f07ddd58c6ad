//! What docs/security.md promises.

mod connections;
mod erasure;
mod export;
mod limits;
mod routes;
mod throttles;
mod tls;

/// The value of a flag such as `--redis-url=…`.
use deuce_testkit::flag;
