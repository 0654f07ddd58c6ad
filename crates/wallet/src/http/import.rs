//! Brings balances over from a club's former books.

use std::collections::HashSet;

use deuce_contracts::{
    ClubId, Day, DryRun, MemberId, Money, Note,
    wallet::{AccountEvent, Adjustment, AdjustmentId, PastEntry, WalletPolicy},
};
use deuce_directory::Caller;
use deuce_kernel::{Aggregate, Refusal, ensure};
use deuce_runtime::{
    Context, Error, Result,
    http::{Call, Json, Path, Query, Reply},
};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::wallets::adjustment;
use crate::{
    domain::{
        account::{Account, Action, Command},
        amount,
        policy::{Change, Policy},
    },
    notes::Notes,
    views::WalletApproval,
};

const MOST_ACCOUNTS: usize = 1_000;
const MOST_ENTRIES: usize = 1_000;

#[derive(Deserialize, ToSchema)]
pub struct WalletImport {
    #[schema(max_items = 1000)]
    accounts: Vec<ImportedWallet>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ImportedWallet {
    member_id: MemberId,
    /// The last balance in the former books, negative for a debt. It is booked once per account.
    opening_balance: Option<Money>,
    /// The last lines that led to `openingBalance`. They are part of it, and not added to it.
    #[serde(default)]
    #[schema(max_items = 1000)]
    entries: Vec<ImportedWalletEntry>,
    credit_line: Option<Money>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportedWalletEntry {
    date: Day,
    /// Negative for a debit.
    amount: Money,
    note: Option<Note>,
}

#[derive(Serialize, ToSchema)]
pub struct WalletImportResults {
    /// One for each account, in the order of the request.
    items: Vec<WalletImportResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletImportResult {
    member_id: MemberId,
    #[serde(flatten)]
    outcome: WalletImportOutcome,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "result", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WalletImportOutcome {
    /// The opening balance was booked.
    Created,
    /// Only the credit line changed.
    Updated,
    Unchanged,
    /// The opening balance waits for a second manager.
    #[serde(rename_all = "camelCase")]
    PendingApproval {
        approval_id: AdjustmentId,
    },
    /// Nothing changed.
    #[serde(rename_all = "camelCase")]
    Failed {
        reason: String,
        reason_detail: String,
    },
}

/// Import opening balances, past entries and credit lines
#[utoipa::path(post, path = "/clubs/{id}/wallet-imports", params(DryRun),
    responses((status = OK, body = WalletImportResults)))]
pub async fn import(
    call: Call,
    caller: Caller,
    Path(club_id): Path<ClubId>,
    Query(DryRun { dry_run }): Query<DryRun>,
    Json(WalletImport { accounts }): Json<WalletImport>,
) -> Result<Reply<WalletImportResults>> {
    let today = caller.managed_club(club_id).await?.time_zone.today(call.now());
    at_most(MOST_ACCOUNTS, "accounts", accounts.len())?;
    // An empty change ties the Idempotency-Key to the body as a whole, before any part is sent.
    let by = caller.id;
    let nothing = Change { club_id, by, approval_above: None, daily_transfer_limit: None };
    call.execute::<Policy>(&club_id, nothing).await?;
    let policy = call.load::<Policy>(&club_id).await?.state.0;

    let ids = Vec::from_iter(accounts.iter().map(|account| account.member_id));
    let found = caller.directory.members(&ids).await?.into_iter();
    let members = found.filter(|it| it.club_id == Some(club_id)).map(|it| it.member_id).collect();
    let import = Import { caller, club_id, members, policy, today, dry_run };
    let items = accounts.into_iter().enumerate().map(|(n, it)| import.item(call.part(n), it));
    Ok(Reply::ok(WalletImportResults { items: try_join_all(items).await? }))
}

struct Import {
    caller: Caller,
    club_id: ClubId,
    members: HashSet<MemberId>,
    policy: WalletPolicy,
    today: Day,
    dry_run: bool,
}

impl Import {
    async fn item(&self, part: Context, account: ImportedWallet) -> Result<WalletImportResult> {
        let member_id = account.member_id;
        let outcome = match self.apply(&part, account).await {
            Err(Error::Refused(Refusal { code, detail, .. })) => {
                WalletImportOutcome::Failed { reason: code.into(), reason_detail: detail }
            }
            outcome => outcome?,
        };
        Ok(WalletImportResult { member_id, outcome })
    }

    async fn apply(&self, part: &Context, account: ImportedWallet) -> Result<WalletImportOutcome> {
        self.check(&account)?;
        let ImportedWallet { member_id, opening_balance, entries, credit_line } = account;
        let command = |action| Command { member_id, club_id: self.club_id, action };
        let mut events = vec![];
        if let Some(amount) = opening_balance {
            let mut notes = Notes::default();
            let past = entries.into_iter().map(|ImportedWalletEntry { date, amount, note }| {
                PastEntry { date, amount, note_id: notes.add(note) }
            });
            let mut past = Vec::from_iter(past);
            past.sort_by_key(|entry| entry.date);
            let adjustment =
                Adjustment { past_entries: Some(past), ..adjustment(part, &self.caller) };
            let action = Action::Adjust { adjustment, amount, policy: self.policy };
            events.extend(match self.dry_run {
                true => foresee(part, command(action)).await?,
                false => {
                    let opening = part.create(&member_id, command(action));
                    notes.store_for(part, member_id, opening).await?.events
                }
            });
        }
        if let Some(amount) = credit_line {
            let command = command(Action::SetCreditLine { amount, by: self.caller.id });
            let part = part.part("credit-line");
            events.extend(match self.dry_run {
                true => foresee(&part, command).await?,
                false => part.execute::<Account>(&member_id, command).await?.events,
            });
        }
        Ok(match (events.first(), events.first().and_then(WalletApproval::after)) {
            (_, Some(WalletApproval { approval_id, .. })) => {
                WalletImportOutcome::PendingApproval { approval_id }
            }
            (Some(AccountEvent::BalanceAdjusted(_)), _) => WalletImportOutcome::Created,
            (Some(_), _) => WalletImportOutcome::Updated,
            (None, _) => WalletImportOutcome::Unchanged,
        })
    }

    fn check(&self, account: &ImportedWallet) -> Result<(), Refusal> {
        ensure(self.members.contains(&account.member_id), || {
            Refusal::not_found("unknown_member", "memberId names no member of this club")
        })?;
        ensure(account.opening_balance.is_some() || account.entries.is_empty(), || {
            Refusal::invalid("invalid_value", "entries need the openingBalance that they led to")
        })?;
        at_most(MOST_ENTRIES, "entries", account.entries.len())?;
        for entry in &account.entries {
            amount::signed("an entry's amount", entry.amount)?;
            ensure(entry.date <= self.today, || {
                Refusal::invalid(
                    "invalid_value",
                    format!("an entry's date, {}, is yet to come", entry.date),
                )
            })?;
        }
        amount::signed("openingBalance", account.opening_balance.unwrap_or_default())?;
        amount::not_negative("creditLine", account.credit_line.unwrap_or_default()).map(drop)
    }
}

async fn foresee(part: &Context, command: Command) -> Result<Vec<AccountEvent>> {
    let account = part.load::<Account>(&command.member_id).await?;
    Ok(account.state.decide(&command, part.now())?)
}

fn at_most(limit: usize, field: &str, count: usize) -> Result<(), Refusal> {
    ensure(count <= limit, || {
        Refusal::too_large("too_large", format!("{field} may have at most {limit} items"))
    })
}
