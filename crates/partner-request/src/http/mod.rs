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

/// The request in some recent version, which will do for its club and owner: they never change.
async fn find(service: &Service, id: RequestId) -> Result<PartnerRequest> {
    let mut found = service.load_recent::<Request>(&id).await?;
    if found.version == 0 {
        found = service.load(&id).await?;
    }
    Ok(found.state.current.clone().ok_or_else(unknown_request)?)
}
