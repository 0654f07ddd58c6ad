mod content;
mod files;
mod views;

use deuce_runtime::Service;
use utoipa_axum::router::OpenApiRouter;

pub fn routes() -> OpenApiRouter<Service> {
    content::routes()
}
