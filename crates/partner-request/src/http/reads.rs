use axum::extract::State;
use deuce_contracts::{
    Day, RequestId, TimeOfDay,
    partner_request::{RequestEvent, RequestState},
};
use deuce_directory::Caller;
use deuce_kernel::{Envelope, Event, Refusal, ensure};
use deuce_runtime::{
    Result, Service,
    http::{List, Page, Path, Query, Reply},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{find, views::PartnerRequestView};
use crate::{
    domain::{Request, unknown_request},
    queries::{self, Dates},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Those that the caller owns or has joined: onwards from `from`, or else the latest first.
    mine: Option<bool>,
    /// Without `mine`, only `OPEN`.
    state: Option<RequestState>,
    /// The first date.
    from: Option<Day>,
    /// The last date.
    to: Option<Day>,
}

/// Lists the open requests that the caller may accept, the earliest first, or the caller's own.
#[utoipa::path(get, path = "/partner-requests", params(Filter, Page),
    responses((status = 200, description = "The requests", body = List<PartnerRequestView>)))]
pub async fn list(
    State(service): State<Service>,
    caller: Caller,
    Query(Filter { mine, state, from, to }): Query<Filter>,
    Query(page): Query<Page>,
) -> Result<Reply<List<PartnerRequestView>>> {
    ensure(from.zip(to).is_none_or(|(from, to)| from <= to), || {
        Refusal::invalid("invalid_value", "to must not be before from")
    })?;
    let dates = Dates { from, to };
    let list = if mine == Some(true) {
        queries::mine(&service, &caller, dates, state, &page).await?
    } else {
        ensure(state.is_none_or(|state| state == RequestState::Open), || {
            Refusal::invalid("invalid_value", "state must be OPEN, unless mine is true")
        })?;
        queries::board(&service, &caller, dates, &page).await?
    };
    Ok(Reply::ok(list.map(Into::into)))
}

/// Shows a request to a member or manager of its club.
#[utoipa::path(get, path = "/partner-requests/{id}",
    responses((status = 200, description = "The request", body = PartnerRequestView)))]
pub async fn get(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<RequestId>,
) -> Result<Reply<PartnerRequestView>> {
    let latest = service.load::<Request>(&id).await?;
    caller.visible_club(latest.state.current.as_ref().ok_or_else(unknown_request)?.club_id).await?;
    PartnerRequestView::reply(&caller.directory, latest).await
}

/// One event of a request. It names no player, so nobody learns who could not pay.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartnerRequestStep {
    /// Such as `RequestOpened`.
    r#type: &'static str,
    version: u64,
    #[schema(value_type = String, format = DateTime)]
    time: Timestamp,
    /// An operator can open the whole saga at `/sagas/{id}`.
    saga_id: Uuid,
    state: RequestState,
    date: Day,
    start_time: TimeOfDay,
    end_time: TimeOfDay,
    reason: Option<String>,
}

impl PartnerRequestStep {
    fn of(envelope: &Envelope) -> Result<Self> {
        let event = RequestEvent::decode(envelope)?;
        let (request, slot) = (event.data(), event.data().shown_slot());
        Ok(Self {
            r#type: event.name(),
            version: envelope.version,
            time: envelope.time,
            saga_id: envelope.correlation_id,
            state: request.state,
            date: slot.date,
            start_time: slot.start_time,
            end_time: slot.end_time,
            reason: request.reason.as_ref().map(|reason| reason.code.clone()),
        })
    }
}

/// Lists a request's events, the oldest first.
#[utoipa::path(get, path = "/partner-requests/{id}/history", params(Page),
    responses((status = 200, description = "The events", body = List<PartnerRequestStep>)))]
pub async fn history(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<RequestId>,
    Query(page): Query<Page>,
) -> Result<Reply<List<PartnerRequestStep>>> {
    caller.visible_club(find(&service, id).await?.club_id).await?;
    let events = service.history::<Request>(&id).await?;
    let steps = events.iter().map(|event| PartnerRequestStep::of(event));
    Ok(Reply::ok(page.of(steps.collect::<Result<Vec<_>>>()?)?))
}
