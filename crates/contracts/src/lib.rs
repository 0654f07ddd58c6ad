//! What the services share: values, and the events that each publishes for the others.
//!
//! An event carries all the state that a consumer needs, so it can be handled late, early or
//! twice. It never carries personal data.

pub mod court;
mod dry_run;
mod ids;
pub mod mail;
pub mod member;
mod money;
pub mod partner_request;
mod reason;
pub mod session;
pub mod spreadsheet;
mod text;
mod time;
pub mod wallet;

pub use dry_run::DryRun;
pub use ids::*;
pub use money::{Currency, Money};
pub use reason::Reason;
pub use text::{Email, Name, Note};
pub use time::{Day, Slot, TimeOfDay, Zone};

#[doc(hidden)]
pub mod macro_support {
    pub use compact_str::CompactString;
    pub use uuid;
}
