//! How the gateway asks the member service who is signing in. These routes are never public.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::MemberId;

pub const SIGN_IN_PATH: &str = "/internal/member/sign-in";
pub const REFRESH_PATH: &str = "/internal/member/refresh";
pub const SIGN_OUT_PATH: &str = "/internal/member/sign-out";
/// Whose events the caller may see.
pub const CIRCLES_PATH: &str = "/internal/member/circles";

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    /// An e-mail address or a user name.
    pub login: String,
    pub password: String,
    /// With `false` the refresh token stays the same for 30 days. That is for a client that keeps
    /// it out of any script's reach and cannot take turns, as a browser does with a cookie.
    pub rotate: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefreshToken {
    pub refresh_token: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub member_id: MemberId,
    pub refresh_token: String,
}
