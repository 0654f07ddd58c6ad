//! Which service answers a call, read from their OpenAPI documents. What a service does not
//! document cannot be reached.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    http::{Method, header::ALLOW},
    response::{IntoResponse, Response},
};
use deuce_runtime::http::Problem;
use utoipa::openapi::security::SecurityRequirement;

use crate::Upstream;

pub struct RouteTable(matchit::Router<Vec<Route>>);

pub struct Route {
    method: Method,
    /// Such as `/api/v1/clubs/{id}`.
    pub template: String,
    pub is_public: bool,
    pub upstream: Arc<Upstream>,
}

pub enum Unrouted {
    Path,
    Method { allowed: String },
}

impl RouteTable {
    pub fn new(upstreams: &[Arc<Upstream>]) -> anyhow::Result<Self> {
        let mut by_shape = BTreeMap::<_, Vec<_>>::new();
        for upstream in upstreams {
            for (path, item) in &upstream.openapi.paths.paths {
                let operations = [
                    (Method::GET, &item.get),
                    (Method::POST, &item.post),
                    (Method::PUT, &item.put),
                    (Method::PATCH, &item.patch),
                    (Method::DELETE, &item.delete),
                ];
                by_shape.entry(shape(path)).or_default().extend(operations.into_iter().filter_map(
                    |(method, operation)| {
                        let is_public = operation
                            .as_ref()?
                            .security
                            .iter()
                            .flatten()
                            .any(|it| *it == SecurityRequirement::default());
                        Some(Route {
                            method,
                            template: path.clone(),
                            is_public,
                            upstream: upstream.clone(),
                        })
                    },
                ));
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
        routes.iter().find(|route| route.method == method).ok_or_else(|| {
            let allowed: Vec<_> = routes.iter().map(|route| route.method.as_str()).collect();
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
