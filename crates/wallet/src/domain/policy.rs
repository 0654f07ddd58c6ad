//! A club's limits on money.

use deuce_contracts::{
    ClubId, MemberId, Money,
    wallet::{WalletPolicy, WalletPolicyChange, WalletPolicyEvent},
};
use deuce_kernel::{Aggregate, Decision};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::amount;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy(pub WalletPolicy);

/// A limit is left alone by `None`, and lifted by `Some(None)`.
pub struct Change {
    pub club_id: ClubId,
    pub by: MemberId,
    pub approval_above: Option<Option<Money>>,
    pub daily_transfer_limit: Option<Option<Money>>,
}

impl Aggregate for Policy {
    type Id = ClubId;
    type Command = Change;
    type Event = WalletPolicyEvent;

    fn decide(&self, change: &Change, _: Timestamp) -> Decision<WalletPolicyEvent> {
        let changed = |field, old, new: Option<Option<Money>>| {
            new.unwrap_or(old).map(|limit| amount::not_negative(field, limit)).transpose()
        };
        let WalletPolicy { approval_above, daily_transfer_limit } = self.0;
        let policy = WalletPolicy {
            approval_above: changed("approvalAbove", approval_above, change.approval_above)?,
            daily_transfer_limit: changed(
                "dailyTransferLimit",
                daily_transfer_limit,
                change.daily_transfer_limit,
            )?,
        };
        let change = WalletPolicyChange { club_id: change.club_id, by: change.by, policy };
        Ok(Vec::from_iter(
            (policy != self.0).then_some(WalletPolicyEvent::WalletPolicyChanged(change)),
        ))
    }

    fn evolve(&mut self, event: &WalletPolicyEvent) {
        self.0 = event.data().policy;
    }
}

#[cfg(test)]
mod tests {
    use deuce_kernel::scenario::given;

    use super::*;
    use crate::domain::examples::*;

    fn approval_above(limit: Option<i32>) -> Change {
        let approval_above = Some(limit.map(money));
        Change { club_id: CLUB, by: MANAGER, approval_above, daily_transfer_limit: None }
    }

    #[test]
    fn a_change_touches_only_the_limits_that_it_names() {
        let both = Change { daily_transfer_limit: Some(Some(money(9))), ..approval_above(Some(5)) };
        let lifted = given::<Policy>(NOW, [both]).when(approval_above(None));
        let expected = WalletPolicy { approval_above: None, daily_transfer_limit: Some(money(9)) };
        assert_eq!(lifted.state.0, expected);
        lifted.when(approval_above(None)).then(&[]);
    }

    #[test]
    fn a_limit_is_never_negative() {
        given::<Policy>(NOW, []).when(approval_above(Some(-1))).then_refused("invalid_value");
    }
}
