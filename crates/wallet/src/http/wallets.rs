use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use deuce_contracts::{MemberId, Money, Note, wallet::Adjustment};
use deuce_directory::Caller;
use deuce_runtime::{
    Context, Error, Result, Service,
    http::{Call, Json, List, Page, Path, Query, Reply},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{approvals, as_holder_or_manager, as_manager};
use crate::{
    domain::{
        account::{Account, Action, Command},
        amount,
        policy::Policy,
    },
    notes::Notes,
    queries,
    views::{Wallet, WalletApproval, WalletEntry, WalletFigures},
};

/// Show a wallet
#[utoipa::path(get, path = "/wallets/{memberId}", responses((status = OK, body = Wallet)))]
pub async fn show(
    State(service): State<Service>,
    caller: Caller,
    Path(member_id): Path<MemberId>,
) -> Result<Reply<Wallet>> {
    let club = as_holder_or_manager(&caller, member_id).await?;
    let (figures, version) = queries::figures(&service, member_id).await?;
    Ok(Reply::ok(figures.in_currency(&club.currency)).version(version))
}

/// List a wallet's entries, newest first
#[utoipa::path(get, path = "/wallets/{memberId}/entries", params(Page),
    responses((status = OK, body = List<WalletEntry>)))]
pub async fn statement(
    State(service): State<Service>,
    caller: Caller,
    Path(member_id): Path<MemberId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<WalletEntry>>> {
    as_holder_or_manager(&caller, member_id).await?;
    Ok(Reply::ok(queries::statement(&service, member_id, &page).await?))
}

#[derive(Deserialize, ToSchema)]
pub struct NewWalletAdjustment {
    /// More than zero.
    amount: Money,
    note: Option<Note>,
}

/// Credit a wallet
#[utoipa::path(post, path = "/wallets/{memberId}/credits", responses(
    (status = CREATED, body = Wallet),
    (status = ACCEPTED, body = WalletApproval, description = "A second manager must approve it")))]
pub async fn credit(
    call: Call,
    caller: Caller,
    Path(member_id): Path<MemberId>,
    Json(body): Json<NewWalletAdjustment>,
) -> Result<Response> {
    adjust(call, caller, member_id, body, |amount| amount).await
}

/// Debit a wallet
#[utoipa::path(post, path = "/wallets/{memberId}/debits", responses(
    (status = CREATED, body = Wallet),
    (status = ACCEPTED, body = WalletApproval, description = "A second manager must approve it")))]
pub async fn debit(
    call: Call,
    caller: Caller,
    Path(member_id): Path<MemberId>,
    Json(body): Json<NewWalletAdjustment>,
) -> Result<Response> {
    adjust(call, caller, member_id, body, |amount| -amount).await
}

async fn adjust(
    call: Call,
    caller: Caller,
    member_id: MemberId,
    body: NewWalletAdjustment,
    signed: fn(Money) -> Money,
) -> Result<Response> {
    let club = as_manager(&caller, member_id).await?;
    let amount = signed(amount::positive("amount", body.amount)?);
    let policy = call.load::<Policy>(&club.club_id).await?.state.0;
    let mut notes = Notes::default();
    let adjustment = Adjustment { note_id: notes.add(body.note), ..adjustment(&call, &caller) };
    let action = Action::Adjust { adjustment, amount, policy };
    let adjusting = call.execute(&member_id, Command { member_id, club_id: club.club_id, action });
    let outcome = notes.store_for(&call, member_id, adjusting).await?;

    let event = outcome.events.first().ok_or_else(|| Error::internal("nothing was adjusted"))?;
    Ok(if event.is_booked() {
        let wallet = WalletFigures::after(event.data()).in_currency(&club.currency);
        Reply::created(wallet).into_response()
    } else {
        Reply::accepted(approvals::shown(&call, &outcome).await?).into_response()
    })
}

pub fn adjustment(context: &Context, caller: &Caller) -> Adjustment {
    Adjustment {
        adjustment_id: context.new_id(),
        requested_by: caller.id,
        requested_at: context.now(),
        decided_by: None,
        note_id: None,
        past_entries: None,
    }
}

#[derive(Deserialize, ToSchema)]
pub struct NewCreditLine {
    /// How far below zero the member may spend.
    amount: Money,
}

/// Set a wallet's credit line
#[utoipa::path(put, path = "/wallets/{memberId}/credit-line",
    responses((status = OK, body = Wallet)))]
pub async fn set_credit_line(
    call: Call,
    caller: Caller,
    Path(member_id): Path<MemberId>,
    Json(body): Json<NewCreditLine>,
) -> Result<Reply<Wallet>> {
    let club = as_manager(&caller, member_id).await?;
    let amount = amount::not_negative("amount", body.amount)?;
    let action = Action::SetCreditLine { amount, by: caller.id };
    let command = Command { member_id, club_id: club.club_id, action };
    let outcome = call.execute::<Account>(&member_id, command).await?;
    let Account { balance, held, credit_line, .. } = *outcome.state;
    let figures = WalletFigures { member_id, balance, held, credit_line };
    Ok(Reply::ok(figures.in_currency(&club.currency)).version(outcome.version))
}
