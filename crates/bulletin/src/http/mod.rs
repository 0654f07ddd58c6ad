mod calendar;
mod content;
mod files;
mod notifications;
mod views;

use deuce_runtime::Service;
use utoipa_axum::router::OpenApiRouter;

pub fn routes() -> OpenApiRouter<Service> {
    content::routes().merge(notifications::routes()).merge(calendar::routes())
}
