use std::sync::Arc;

use axum::{
    extract::Request,
    http::Method,
    response::{IntoResponse, Response},
};
use deuce_runtime::http::Principal;

use crate::{
    Upstream,
    route_table::{Route, RouteTable, Unrouted},
};

/// Every service's public API, wherever it runs, for a caller whose identity is settled.
#[derive(Clone)]
pub struct Api {
    upstreams: Arc<[Arc<Upstream>]>,
    routes: Arc<RouteTable>,
}

impl Api {
    pub fn new(upstreams: Vec<Upstream>) -> anyhow::Result<Self> {
        let upstreams: Arc<[_]> = upstreams.into_iter().map(Arc::new).collect();
        Ok(Self { routes: Arc::new(RouteTable::new(&upstreams)?), upstreams })
    }

    /// Calls with that member's rights and no more.
    pub async fn call(&self, principal: Option<Principal>, request: Request) -> Response {
        match self.route(request.method(), request.uri().path()) {
            Ok(route) => route.upstream.call(principal, request).await,
            Err(unknown) => unknown.into_response(),
        }
    }

    pub fn upstreams(&self) -> &[Arc<Upstream>] {
        &self.upstreams
    }

    pub(crate) fn upstream(&self, name: &str) -> &Arc<Upstream> {
        self.upstreams
            .iter()
            .find(|upstream| upstream.name == name)
            .expect("every service has an upstream")
    }

    pub(crate) fn route(&self, method: &Method, path: &str) -> Result<&Route, Unrouted> {
        self.routes.find(method, path)
    }
}
