mod reads;
mod views;
mod writes;

use deuce_contracts::{RequestId, partner_request::PartnerRequest};
use deuce_runtime::{Result, Service};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::domain::{Request, unknown_request};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(writes::post, reads::list))
        .routes(routes!(reads::get, writes::change))
        .routes(routes!(reads::history))
        .routes(routes!(writes::accept))
        .routes(routes!(writes::leave))
        .routes(routes!(writes::cancel))
}

/// The request in any version, which will do for its club and owner: they never change.
async fn find(service: &Service, id: RequestId) -> Result<PartnerRequest> {
    let found = service.load_at_least::<Request>(&id, 1).await?;
    Ok(found.state.current.clone().ok_or_else(unknown_request)?)
}
