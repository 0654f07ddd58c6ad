//! The caller of one of the gateway's own routes, with their rights as the member service sees them.

use axum::{
    body::Body,
    extract::{FromRequestParts, Request},
    http::request::Parts,
    response::{IntoResponse, Response},
};
use deuce_contracts::session::CIRCLES_PATH;
use deuce_kernel::Refusal;
use deuce_runtime::{
    Error,
    http::{Principal, Problem},
    observe::Circle,
};

use crate::{Gateway, inquiries::read_json};

#[derive(PartialEq)]
pub struct Viewer {
    pub principal: Principal,
    pub circles: Vec<Circle>,
}

/// The member service's refusal, such as of a locked member, is passed on as it is.
pub struct Denied(Box<Response>);

impl Viewer {
    pub async fn ask(gateway: &Gateway, principal: Principal) -> Result<Self, Denied> {
        let member = gateway.upstreams.all().iter().find(|upstream| upstream.name == "member");
        let member = member.ok_or_else(Problem::no_such_route)?;
        let request = Request::get(CIRCLES_PATH).body(Body::empty()).map_err(Error::internal)?;
        let answer = member.call(Some(principal), request).await;
        if !answer.status().is_success() {
            return Err(Denied(Box::new(answer)));
        }
        Ok(Self { principal, circles: read_json(answer.into_body()).await? })
    }
}

impl FromRequestParts<Gateway> for Viewer {
    type Rejection = Denied;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Denied> {
        let principal = gateway.tokens.bearer(&parts.headers)?;
        gateway.limits.admit(Some(principal), &parts.extensions)?;
        Self::ask(gateway, principal).await
    }
}

pub struct Operator;

impl FromRequestParts<Gateway> for Operator {
    type Rejection = Denied;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Denied> {
        let viewer = Viewer::from_request_parts(parts, gateway).await?;
        let refusal = || Refusal::forbidden("forbidden", "only an operator can do this").into();
        viewer.circles.contains(&Circle::Operators).then_some(Self).ok_or_else(refusal)
    }
}

impl<P: Into<Problem>> From<P> for Denied {
    fn from(problem: P) -> Self {
        Self(Box::new(problem.into().into_response()))
    }
}

impl IntoResponse for Denied {
    fn into_response(self) -> Response {
        *self.0
    }
}
