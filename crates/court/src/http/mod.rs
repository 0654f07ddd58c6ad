mod blocks;
mod bookings;
mod courts;
mod days;
mod settings;
mod views;
mod waiting_list;
mod wishes;

use std::sync::Arc;
pub use views::{BookingView, ScheduledBooking};

use deuce_contracts::{ClubId, member::Club};
use deuce_directory::Caller;
use deuce_runtime::{Result, Service, Versioned};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::domain::facility::Facility;

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(settings::get_rules, settings::change_rules))
        .routes(routes!(settings::get_prices, settings::set_prices))
        .routes(routes!(courts::list_courts, courts::add_court))
        .routes(routes!(courts::replace_court, courts::remove_court))
        .routes(routes!(courts::list_categories, courts::add_category))
        .routes(routes!(courts::replace_category, courts::remove_category))
        .routes(routes!(blocks::list_blocks, blocks::add_block))
        .routes(routes!(blocks::replace_block, blocks::remove_block))
        .routes(routes!(days::get_schedule))
        .routes(routes!(days::get_grid))
        .routes(routes!(days::get_usage))
        .routes(routes!(bookings::list_bookings, bookings::book))
        .routes(routes!(bookings::quote))
        .routes(routes!(bookings::get_booking))
        .routes(routes!(bookings::cancel_booking))
        .routes(routes!(waiting_list::list_waiting, waiting_list::join_waiting_list))
        .routes(routes!(waiting_list::leave_waiting_list))
}

/// A facility is small and always wanted whole, so it is read from its stream and has no table.
async fn visible_facility(
    service: &Service,
    caller: &Caller,
    club: ClubId,
) -> Result<Versioned<Facility>> {
    caller.visible_club(club).await?;
    service.load(&club).await
}

async fn managed_facility(
    service: &Service,
    caller: &Caller,
    club: ClubId,
) -> Result<(Arc<Club>, Versioned<Facility>)> {
    Ok((caller.managed_club(club).await?, service.load(&club).await?))
}
