use serde::Deserialize;
use utoipa::IntoParams;

/// The query of a call that can be tried out.
#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct DryRun {
    /// Changes nothing, and shows what would happen.
    #[serde(default)]
    pub dry_run: bool,
}
