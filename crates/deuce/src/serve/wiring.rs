//! Starts the chosen services, and connects each to the gateway: directly or over HTTP.

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Result, bail, ensure};
use axum::Router;
use deuce_backends::Backend;
use deuce_gateway::{
    Gateway, GatewaySecret, Location, RateLimits, SigningKeys, Upstream, Upstreams, behind_gateway,
    create_keys, measured, open_metrics, probes,
};
use deuce_runtime::{Clock, Service, ports::Api};

use super::{Options, first_operator, mail, options::Switch};
use crate::{
    asyncapi,
    services::{self, GATEWAY},
};

pub struct Wiring {
    pub services: Vec<Service>,
    pub api: Arc<dyn Api>,
    pub router: Router,
    pub metrics: Router,
    pub backend: Option<Arc<dyn Backend>>,
}

impl Wiring {
    pub async fn new(options: &Options, address: SocketAddr, clock: Clock) -> Result<Self> {
        let names = services::names();
        let runs_everything = options.runs(GATEWAY) && names.iter().all(|name| options.runs(name));
        let is_embedded = options.storage.mongodb_url.is_none();
        let backend = if names.iter().any(|name| options.runs(name)) {
            ensure!(
                runs_everything || !is_embedded,
                "the embedded backend runs every service in one process; \
                 to run only some, give --mongodb-url, --redis-url and --postgres-url"
            );
            Some(options.storage.open().await?)
        } else {
            None
        };
        let keys = keys_dir(options, runs_everything)?;
        let secret = GatewaySecret::read(&keys)?;

        let (mut services, mut upstreams, mut routers) = (vec![], vec![], Router::new());
        for blueprint in services::blueprints() {
            let (name, upstream) = (blueprint.name(), Upstream::describing(&blueprint));
            let location = match backend.as_ref().filter(|_| options.runs(name)) {
                Some(backend) => {
                    let blueprint = first_operator::arrange(blueprint, options, address);
                    let blueprint = mail::arrange(blueprint, options)?;
                    let blueprint = options.imports.arrange(blueprint, is_embedded);
                    let (service, router) =
                        Service::start(blueprint, backend.ports(name).await?, clock.clone());
                    services.push(service);
                    routers = routers.merge(router.clone());
                    Location::Local(router)
                }
                None => remote(options, name, &secret)?,
            };
            upstreams.push(upstream.at(location));
        }
        let upstreams = Arc::new(Upstreams::new(upstreams)?);
        let api: Arc<dyn Api> = upstreams.clone();
        services.iter().for_each(|service| service.connect(&api));
        let metrics = open_metrics(upstreams.clone());
        let router = if options.runs(GATEWAY) {
            let limits = RateLimits::new(options.rate_limit == Switch::On);
            let gateway = Gateway::new(upstreams.clone(), SigningKeys::read(&keys)?, limits);
            let streams = asyncapi::routes(options.storage.namespace.clone());
            let api = measured(gateway.router(services::blueprints).merge(streams), upstreams);
            deuce_web::in_front_of(api, clock, options.public_url.as_ref().map(ToString::to_string))
        } else {
            behind_gateway(routers, secret)
        };
        Ok(Self { router: router.merge(probes(services.clone())), metrics, services, api, backend })
    }
}

fn keys_dir(options: &Options, runs_everything: bool) -> Result<PathBuf> {
    match &options.keys_dir {
        Some(given) => Ok(given.clone()),
        None if runs_everything => {
            let own = options.storage.data_dir.join("keys");
            create_keys(&own).map(|()| own)
        }
        None => bail!(
            "separate processes must share keys: run `deuce keys create`, then give each --keys-dir"
        ),
    }
}

fn remote(options: &Options, service: &str, secret: &GatewaySecret) -> Result<Location> {
    let replicas: Vec<_> = options
        .upstream
        .iter()
        .filter(|(name, _)| *name == service)
        .map(|(_, url)| url.clone())
        .collect();
    ensure!(
        !replicas.is_empty() || !options.runs(GATEWAY),
        "the gateway needs to know where {service} runs: give --upstream {service}=http://HOST:PORT"
    );
    Ok(Location::Remote { replicas, secret: secret.clone() })
}
