//! One partner request: where it has come to rest, and which bookings it still wants.

use std::collections::BTreeSet;

use anyhow::Result;
use deuce_contracts::{
    BookingId,
    partner_request::{PartnerRequest, RequestEvent, RequestState},
};
use deuce_kernel::Envelope;
use jiff::Timestamp;

use crate::{
    Checks,
    Promise::SagasEnd,
    facts::{Case, Fact},
};

#[derive(Default)]
pub struct Request {
    latest: Option<(PartnerRequest, Timestamp)>,
    ordered: BTreeSet<BookingId>,
}

impl Request {
    pub fn add(&mut self, envelope: &Envelope, event: &RequestEvent) {
        self.ordered.extend(event.data().booking_id());
        self.latest = Some((event.data().clone(), envelope.time));
    }

    pub fn end(self, place: &str, checks: &mut Checks) -> Result<()> {
        use RequestState::*;
        let Some((request, changed_at)) = self.latest else { return Ok(()) };
        let stuck = match request.state {
            Initiated => Some(("it has been INITIATED since", changed_at)),
            AcceptPending => Some(("it has been ACCEPT_PENDING since", changed_at)),
            Open => Some(("it is OPEN, but expired by", request.expires_at.max(changed_at))),
            Accepted | Cancelled => None,
        };
        if let Some((fault, since)) = stuck.filter(|(_, since)| *since < checks.overdue_before) {
            checks.report.add(SagasEnd, place, format!("{fault} {since:.0}"));
        }
        for booking in self.ordered {
            let state =
                if request.booking_id() == Some(booking) { request.state } else { Cancelled };
            let order = Fact::Order(request.partner_request_id, state);
            checks.facts.add(Case::Booking(booking), changed_at, order)?;
        }
        Ok(())
    }
}
