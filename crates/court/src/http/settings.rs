//! A club's rules and prices.

use axum::extract::State;
use deuce_contracts::{ClubId, court::Rules};
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{Call, Json, Path, Reply, nullable},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::visible_facility;
use crate::domain::{
    facility::{Command, Facility},
    prices::PriceTable,
    rules::{Amend, Rulebook},
};

/// A field that is left out keeps its value. Null lifts a limit.
#[derive(Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct RulesChange {
    slot_minutes: Option<u16>,
    #[serde(deserialize_with = "nullable")]
    min_duration_minutes: Option<Option<u16>>,
    #[serde(deserialize_with = "nullable")]
    max_duration_minutes: Option<Option<u16>>,
    advance_days: Option<u16>,
    cancel_deadline_hours: Option<u16>,
    #[serde(deserialize_with = "nullable")]
    max_active_bookings: Option<Option<u16>>,
}

/// The club's booking rules
#[utoipa::path(get, path = "/clubs/{id}/rules", responses((status = OK, body = Rules)))]
pub async fn get_rules(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
) -> Result<Reply<Rules>> {
    caller.visible_club(id).await?;
    let rules = service.load::<Rulebook>(&id).await?;
    Ok(Reply::ok(rules.state.0).version(rules.version))
}

/// Change some of the booking rules
#[utoipa::path(put, path = "/clubs/{id}/rules", responses((status = OK, body = Rules)))]
pub async fn change_rules(
    call: Call,
    caller: Caller,
    Path(id): Path<ClubId>,
    Json(change): Json<RulesChange>,
) -> Result<Reply<Rules>> {
    caller.managed_club(id).await?;
    let amend = move |old: Rules| Rules {
        slot_minutes: change.slot_minutes.unwrap_or(old.slot_minutes),
        min_duration_minutes: change.min_duration_minutes.unwrap_or(old.min_duration_minutes),
        max_duration_minutes: change.max_duration_minutes.unwrap_or(old.max_duration_minutes),
        advance_days: change.advance_days.unwrap_or(old.advance_days),
        cancel_deadline_hours: change.cancel_deadline_hours.unwrap_or(old.cancel_deadline_hours),
        max_active_bookings: change.max_active_bookings.unwrap_or(old.max_active_bookings),
    };
    let outcome = call.execute::<Rulebook>(&id, Amend(id, Box::new(amend))).await?;
    // A new cap must find the latest bookings counted.
    call.settle().await;
    Ok(Reply::ok(outcome.state.0).version(outcome.version))
}

/// The club's price table
#[utoipa::path(get, path = "/clubs/{id}/prices", responses((status = OK, body = PriceTable)))]
pub async fn get_prices(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
) -> Result<Reply<PriceTable>> {
    let facility = visible_facility(&service, &caller, id).await?;
    Ok(Reply::ok(facility.state.prices.clone()).version(facility.version))
}

/// Replace the price table
#[utoipa::path(put, path = "/clubs/{id}/prices", responses((status = OK, body = PriceTable)))]
pub async fn set_prices(
    call: Call,
    caller: Caller,
    Path(id): Path<ClubId>,
    Json(prices): Json<PriceTable>,
) -> Result<Reply<PriceTable>> {
    caller.managed_club(id).await?;
    let outcome = call.execute::<Facility>(&id, Command::SetPrices(prices.clone())).await?;
    Ok(Reply::ok(prices).version(outcome.version))
}
