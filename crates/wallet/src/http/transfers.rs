use axum::extract::State;
use deuce_contracts::{
    Day, MemberId, Money,
    wallet::{Transfer, TransferId, TransferState},
};
use deuce_directory::Caller;
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::{
    Result, Service, Versioned,
    http::{Call, Json, Path, Reply},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::as_holder_or_manager;
use crate::domain::transfer::{Command, TransferSaga};

#[derive(Deserialize, ToSchema)]
pub struct NewTransfer {
    /// Another member of the caller's club.
    to: MemberId,
    amount: Money,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransferView {
    transfer_id: TransferId,
    from: MemberId,
    to: MemberId,
    amount: Money,
    date: Day,
    state: TransferState,
    /// Why it failed, as a stable code.
    reason: Option<String>,
    reason_detail: Option<String>,
}

/// Send money to another member
#[utoipa::path(post, path = "/transfers", responses((status = CREATED, body = TransferView)))]
pub async fn request_transfer(
    call: Call,
    caller: Caller,
    Json(NewTransfer { to, amount }): Json<NewTransfer>,
) -> Result<Reply<TransferView>> {
    let club = caller.playing_club()?;
    ensure(caller.directory.member(to).await?.club_id == Some(club.club_id), || {
        Refusal::forbidden("other_club", "to must be a member of your own club")
    })?;
    let id = call.new_id();
    let transfer = Transfer {
        transfer_id: id,
        club_id: club.club_id,
        from: caller.id,
        to,
        amount,
        date: club.time_zone.today(call.now()),
        state: TransferState::Pending,
        reason: None,
    };
    let outcome = call.create::<TransferSaga>(&id, Command::Request(transfer)).await?;
    let latest = call.wait_until(&id, outcome, |saga| !saga.is_pending()).await;
    Ok(Reply::created(view(&latest)?).version(latest.version))
}

/// Show a transfer
///
/// To its sender and the club's managers, and to its receiver once it is completed.
#[utoipa::path(get, path = "/transfers/{id}",
    responses((status = OK, body = TransferView)))]
pub async fn show_transfer(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<TransferId>,
) -> Result<Reply<TransferView>> {
    let latest = service.load::<TransferSaga>(&id).await?;
    let transfer = view(&latest)?;
    if (transfer.to, transfer.state) != (caller.id, TransferState::Completed) {
        as_holder_or_manager(&caller, transfer.from).await?;
    }
    Ok(Reply::ok(transfer).version(latest.version))
}

fn view(saga: &Versioned<TransferSaga>) -> Result<TransferView, Refusal> {
    let unknown = || Refusal::not_found("unknown_transfer", "there is no such transfer");
    let Transfer { transfer_id, from, to, amount, date, state, reason, .. } =
        saga.state.0.clone().ok_or_else(unknown)?;
    let (reason, reason_detail) = reason.map(|reason| (reason.code, reason.detail)).unzip();
    Ok(TransferView { transfer_id, from, to, amount, date, state, reason, reason_detail })
}
