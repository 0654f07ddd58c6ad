pub mod access;
mod auth;
mod bulk;
mod clubs;
mod levels;
mod members;

pub use auth::internal_routes;
use deuce_runtime::Service;
use utoipa_axum::router::OpenApiRouter;

pub fn routes() -> OpenApiRouter<Service> {
    auth::routes()
        .merge(access::routes())
        .merge(clubs::routes())
        .merge(members::routes())
        .merge(levels::routes())
        .merge(bulk::routes())
}
