//! Ends the bookings that have waited too long for their fee.

use deuce_contracts::{Reason, court::Booking};
use deuce_runtime::{Context, Result, Service};

use crate::{
    desk,
    domain::schedule::{Command, Schedule},
    queries::Bookings,
};

pub async fn overdue(service: Service) -> Result<Vec<Booking>> {
    Bookings::open(&service).await?.overdue(service.now()).await
}

/// The rejection frees the court, and makes the wallet service release whatever it holds.
pub async fn time_out(context: Context, booking: Booking) -> Result<bool> {
    let reason = Reason::new("timed_out", "the fee could not be held in time; try again");
    let reject = Command::Reject(booking.booking_id, reason);
    let outcome = context.execute::<Schedule>(&desk::day_of(&booking), reject).await?;
    Ok(!outcome.events.is_empty())
}
