use std::sync::Arc;

use async_trait::async_trait;
use axum::{
    extract::Request,
    http::Method,
    response::{IntoResponse, Response},
};
use deuce_runtime::{
    http::{Principal, Problem},
    ports::Api,
};

use crate::{
    Upstream,
    route_table::{Route, RouteTable, Unrouted},
};

/// Every service, wherever it runs, for a caller whose identity is settled.
pub struct Upstreams {
    all: Vec<Arc<Upstream>>,
    routes: RouteTable,
}

impl Upstreams {
    pub fn new(upstreams: Vec<Upstream>) -> anyhow::Result<Self> {
        let all: Vec<_> = upstreams.into_iter().map(Arc::new).collect();
        Ok(Self { routes: RouteTable::new(&all)?, all })
    }

    pub fn all(&self) -> &[Arc<Upstream>] {
        &self.all
    }

    pub(crate) fn route(&self, method: &Method, path: &str) -> Result<&Route, Unrouted> {
        self.routes.find(method, path)
    }
}

#[async_trait]
impl Api for Upstreams {
    async fn call(&self, principal: Option<Principal>, request: Request) -> Response {
        match self.route(request.method(), request.uri().path()) {
            Ok(route) => route.upstream.call(principal, request).await,
            Err(unknown) => unknown.into_response(),
        }
    }

    async fn call_internal(&self, service: &str, request: Request) -> Response {
        match self.all.iter().find(|upstream| upstream.name == service) {
            Some(upstream) => upstream.call(None, request).await,
            None => Problem::no_such_route().into_response(),
        }
    }
}
