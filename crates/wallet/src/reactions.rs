//! Every step here is decided once, so a reaction that starts over after a crash retraces its path.

use deuce_contracts::{
    Reason,
    court::{ScheduleEvent, Share},
    member::MemberEvent,
    wallet::{AccountPurpose, Transfer, TransferEvent},
};
use deuce_directory::{Directory, may_play};
use deuce_kernel::Refusal;
use deuce_runtime::{Reaction, Result, as_answer};
use futures::future::{try_join, try_join_all};

use crate::{
    domain::{
        Step,
        account::Account,
        fee::{self, FeeAnswer},
        policy::Policy,
        transfer::{self, TransferSaga},
    },
    notes,
};

pub async fn settle_fee(reaction: Reaction, event: ScheduleEvent) -> Result<()> {
    let booking = event.data();
    let shares = booking.shares.iter().map(|share| settle_share(&reaction, &event, *share));
    let outcomes = booking.shares.iter().zip(try_join_all(shares).await?);
    let mut refused: Vec<_> =
        outcomes.filter_map(|(share, outcome)| Some((share.member_id, outcome.err()?))).collect();
    match &event {
        ScheduleEvent::SessionReserved(_) => {
            if let Some(answer) = fee::answer(booking, &refused) {
                reaction.create::<FeeAnswer>(&booking.booking_id, answer).await?;
            }
            Ok(())
        }
        // A confirmed booking that is not paid for is an operator's business.
        ScheduleEvent::SessionCreateSucceeded(_) => {
            refused.pop().map_or(Ok(()), |(_, refusal)| Err(refusal.into()))
        }
        // A share that was never held leaves nothing to undo.
        _ => Ok(()),
    }
}

async fn settle_share(
    reaction: &Reaction,
    event: &ScheduleEvent,
    share: Share,
) -> Result<Result<(), Refusal>> {
    // On the usual path, memory shows that the first step is done, which saves two reads.
    let purpose = AccountPurpose::Booking { booking_id: event.data().booking_id };
    let is_held = matches!(event, ScheduleEvent::SessionCreateSucceeded(_))
        && reaction
            .load_at_least::<Account>(&share.member_id, 1)
            .await?
            .state
            .held_for(&purpose)
            .is_ok();
    for step in fee::steps(event, share).into_iter().skip(is_held.into()) {
        if let Err(refusal) = take(reaction, step).await? {
            return Ok(Err(refusal));
        }
    }
    Ok(Ok(()))
}

pub async fn carry_out_transfer(reaction: Reaction, event: TransferEvent) -> Result<()> {
    let TransferEvent::TransferRequested(transfer) = event else { return Ok(()) };
    let end = transfer::Command::End(move_money(&reaction, &transfer).await?);
    reaction.execute::<TransferSaga>(&transfer.transfer_id, end).await.map(drop)
}

async fn move_money(reaction: &Reaction, transfer: &Transfer) -> Result<Result<(), Reason>> {
    let (directory, policy) =
        try_join(Directory::open(reaction), reaction.load::<Policy>(&transfer.club_id)).await?;
    let (receiver, club) =
        try_join(directory.member(transfer.to), directory.club(transfer.club_id)).await?;

    let hold = transfer::hold(transfer, policy.state.0.daily_transfer_limit);
    if let Err(refusal) = take(reaction, hold).await? {
        return Ok(Err(Reason::from(refusal).concerning(transfer.from)));
    }
    let received = take(reaction, transfer::receive(transfer, may_play(&receiver, &club))).await?;
    take(reaction, transfer::settle(transfer, received.is_ok())).await??;
    Ok(received.map_err(|refusal| Reason::from(refusal).concerning(transfer.to)))
}

async fn take(reaction: &Reaction, Step { name, command }: Step) -> Result<Result<(), Refusal>> {
    let member_id = command.member_id;
    as_answer(reaction.once(name).execute::<Account>(&member_id, command).await.map(drop))
}

pub async fn erase_notes(reaction: Reaction, event: MemberEvent) -> Result<()> {
    match event {
        MemberEvent::MemberErased(member) => notes::erase(&reaction, member.member_id).await,
        _ => Ok(()),
    }
}
