//! Which service answers a call, read from their OpenAPI documents. What a service does not
//! document cannot be reached.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    http::{Method, header::ALLOW},
    response::{IntoResponse, Response},
};
use deuce_runtime::http::Problem;
use utoipa::openapi::{OpenApi, security::SecurityRequirement};

use crate::Upstream;

pub struct RouteTable(matchit::Router<Vec<Route>>);

pub struct Route {
    pub operation: Operation,
    pub upstream: Arc<Upstream>,
}

#[derive(Clone)]
pub struct Operation {
    method: Method,
    /// Such as `/api/v1/clubs/{id}`.
    pub template: String,
    pub is_public: bool,
}

impl Operation {
    pub fn all_in(api: &OpenApi) -> Vec<Self> {
        let mut all = vec![];
        for (path, item) in &api.paths.paths {
            for (method, described) in [
                (Method::GET, &item.get),
                (Method::POST, &item.post),
                (Method::PUT, &item.put),
                (Method::PATCH, &item.patch),
                (Method::DELETE, &item.delete),
            ] {
                let Some(described) = described else { continue };
                let mut ways_in = described.security.iter().flatten();
                let is_public = ways_in.any(|way| *way == SecurityRequirement::default());
                all.push(Self { method, template: path.clone(), is_public });
            }
        }
        all
    }
}

pub enum Unrouted {
    Path,
    Method { allowed: String },
}

impl RouteTable {
    pub fn new(upstreams: &[Arc<Upstream>]) -> anyhow::Result<Self> {
        let mut by_shape = BTreeMap::<_, Vec<_>>::new();
        for upstream in upstreams {
            for operation in &upstream.operations {
                let route = Route { operation: operation.clone(), upstream: upstream.clone() };
                by_shape.entry(shape(&operation.template)).or_default().push(route);
            }
        }
        let mut router = matchit::Router::new();
        for (shape, routes) in by_shape {
            router.insert(shape, routes)?;
        }
        Ok(Self(router))
    }

    pub fn find(&self, method: &Method, path: &str) -> Result<&Route, Unrouted> {
        let routes = self.0.at(path).map_err(|_| Unrouted::Path)?.value;
        let method = if method == Method::HEAD { &Method::GET } else { method };
        routes.iter().find(|route| route.operation.method == method).ok_or_else(|| {
            let allowed: Vec<_> =
                routes.iter().map(|route| route.operation.method.as_str()).collect();
            Unrouted::Method { allowed: allowed.join(", ") }
        })
    }
}

/// Services may give one parameter different names.
fn shape(path: &str) -> String {
    let unnamed = |(at, segment): (usize, &str)| {
        if segment.starts_with('{') { format!("{{p{at}}}") } else { segment.to_owned() }
    };
    path.split('/').enumerate().map(unnamed).collect::<Vec<_>>().join("/")
}

impl IntoResponse for Unrouted {
    fn into_response(self) -> Response {
        match self {
            Self::Path => Problem::no_such_route().into_response(),
            Self::Method { allowed } => {
                ([(ALLOW, allowed)], Problem::method_not_allowed()).into_response()
            }
        }
    }
}
