//! What different streams say about one booking or transfer, gathered by sorting on disk.

use std::fmt;

use anyhow::Result;
use deuce_contracts::{
    BookingId, MemberId, RequestId,
    court::{Booking, BookingState, Share},
    partner_request::RequestState,
    wallet::{Transfer, TransferId},
};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Case {
    Booking(BookingId),
    Transfer(TransferId),
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Booking(id) => write!(f, "booking {id}"),
            Self::Transfer(id) => write!(f, "transfer {id}"),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Fact {
    Booking(Terms),
    /// A request ordered the booking. One that has gone on without it counts as cancelled.
    Order(RequestId, RequestState),
    Transfer(Transfer),
    Movement(Movement),
}

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub state: BookingState,
    pub shares: Vec<Share>,
    pub refund: bool,
    pub request: Option<RequestId>,
}

impl From<&Booking> for Terms {
    fn from(booking: &Booking) -> Self {
        let Booking { state, refund, partner_request_id: request, .. } = *booking;
        Self { state, shares: booking.shares.clone(), refund, request }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Movement {
    pub member: MemberId,
    pub step: Step,
    /// Positive, whichever way it went.
    pub amount: i64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Held,
    Released,
    /// A fee was captured, or a transfer sent.
    Taken,
    /// A fee was refunded, or a transfer received.
    Given,
}

pub struct Facts(Connection);

impl Facts {
    pub fn new() -> Result<Self> {
        Ok(Self(crate::scratch("CREATE TABLE facts (about TEXT, fact TEXT)")?))
    }

    pub fn add(&mut self, case: Case, time: Timestamp, fact: Fact) -> Result<()> {
        let row = (serde_json::to_string(&case)?, serde_json::to_string(&(time, fact))?);
        self.0.prepare_cached("INSERT INTO facts VALUES (?, ?)")?.execute(row)?;
        Ok(())
    }

    /// The facts of each case come in the order of adding.
    pub fn for_each_case(
        &mut self,
        mut visit: impl FnMut(Case, &[(Timestamp, Fact)]),
    ) -> Result<()> {
        let sql = "SELECT about, '[' || group_concat(fact ORDER BY rowid) || ']' \
                   FROM facts GROUP BY about";
        let mut cases = self.0.prepare(sql)?;
        let mut cases = cases.query([])?;
        while let Some(row) = cases.next()? {
            let facts: Vec<_> = serde_json::from_str(row.get_ref(1)?.as_str()?)?;
            visit(serde_json::from_str(row.get_ref(0)?.as_str()?)?, &facts);
        }
        Ok(())
    }
}
