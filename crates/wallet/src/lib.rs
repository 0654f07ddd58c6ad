//! The wallet service: members' accounts, the fees of bookings, and transfers.

mod domain;
mod export;
mod http;
mod live;
mod notes;
mod projection;
mod queries;
mod reactions;
mod views;

use deuce_contracts::wallet::{AccountEvent, FeeEvent, TransferEvent, WalletPolicyEvent};
use deuce_runtime::{Blueprint, Personal};

pub fn blueprint() -> Blueprint {
    Blueprint::new("wallet")
        .with(deuce_directory::copy)
        .publishes::<AccountEvent>()
        .publishes::<FeeEvent>()
        .publishes::<TransferEvent>()
        .publishes::<WalletPolicyEvent>()
        .shows(live::account)
        .shows(live::transfer)
        .ends_saga("transfer", &["TransferCompleted", "TransferFailed"])
        .migration("0001_wallet", include_str!("../migrations/0001_wallet.sql"))
        .project(projection::account_rows)
        .react("settle-fee", reactions::settle_fee)
        .react("carry-out-transfer", reactions::carry_out_transfer)
        .react_to_changes("erase-notes", reactions::erase_notes)
        .scrubs(Personal::InRecords)
        .routes(http::routes())
}
