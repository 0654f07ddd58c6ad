mod documents;
mod lists;
mod tasks;

use deuce_runtime::Service;
use utoipa_axum::{router::OpenApiRouter, routes};

pub fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(lists::import_list, tasks::list_club_imports))
        .routes(routes!(lists::preview_list))
        .routes(routes!(documents::import_document, tasks::list_own_imports))
        .routes(routes!(documents::get_schema))
        .routes(routes!(tasks::get_import))
        .routes(routes!(tasks::get_history))
}
