//! The one integration-test binary. Run it through `scripts/test`, which starts the servers.

#[macro_use]
mod app;

mod browser;
mod bulletin;
mod conventions;
mod court;
mod faults;
mod gateway;
mod imports;
mod members;
mod observe;
mod operator;
mod processes;
mod requests;
mod security;
mod simulation;
mod stores;
mod wallet;
