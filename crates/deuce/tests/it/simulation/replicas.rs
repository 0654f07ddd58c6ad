//! Keeps two replicas of each service alive, and takes the workload's calls to either.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{Router, body::Body, extract::Request};
use deuce_backends::Backend;
use deuce_runtime::{
    Blueprint, Clock, DeadLetter, Service,
    http::{API_ROOT, Principal, read_body},
    ports::Ports,
};
use deuce_testkit::{OPERATOR_EMAIL, PASSWORD, text, workload::Transport};
use reqwest::Method;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::{
    bus::{Network, SimulatedBus},
    fate::Fate,
    ports::{Life, Mortal, in_no_time},
};

pub const SERVICES: [fn() -> Blueprint; 4] = [
    deuce_member::blueprint,
    deuce_court::blueprint,
    deuce_partner_request::blueprint,
    deuce_wallet::blueprint,
];

#[derive(Clone)]
struct Replica {
    service: Service,
    router: Router,
    death: CancellationToken,
}

pub struct Replicas {
    all: Vec<Arc<Mutex<Replica>>>,
    fate: Fate,
    crashes: Arc<AtomicUsize>,
}

impl Replicas {
    pub async fn start(
        backend: &dyn Backend,
        network: &Arc<Network>,
        fate: &Fate,
        clock: &Clock,
    ) -> Self {
        let mut replicas = Self { all: vec![], fate: fate.clone(), crashes: Arc::default() };
        for blueprint in SERVICES {
            let real = in_no_time(backend.ports(blueprint().name())).unwrap();
            for _ in 0..2 {
                let (real, network, fate, clock) =
                    (real.clone(), network.clone(), fate.clone(), clock.clone());
                let replica = replicas.keep_alive(move || {
                    let life = Life { fate: fate.clone(), death: CancellationToken::new() };
                    let mortal = Arc::new(Mortal {
                        real: real.clone(),
                        network: network.clone(),
                        life: life.clone(),
                    });
                    let bus =
                        Arc::new(SimulatedBus { network: network.clone(), life: life.clone() });
                    let ports = Ports { store: mortal.clone(), bus, read_model: mortal };
                    let (service, router) = Service::start(blueprint(), ports, clock.clone());
                    Replica { service, router, death: life.death }
                });
                replica.service.started().await.unwrap();
            }
        }
        deuce_member::create_first_operator(
            &replicas.one_of("member").service,
            OPERATOR_EMAIL,
            PASSWORD,
        )
        .await
        .unwrap();
        replicas
    }

    fn keep_alive(&mut self, start: impl Fn() -> Replica + Send + 'static) -> Replica {
        let first = start();
        let (slot, fate, crashes) =
            (Arc::new(Mutex::new(first.clone())), self.fate.clone(), self.crashes.clone());
        self.all.push(slot.clone());
        tokio::spawn(async move {
            loop {
                let Replica { service, death, .. } = slot.lock().unwrap().clone();
                death.cancelled().await;
                crashes.fetch_add(1, Relaxed);
                tokio::spawn(async move { service.stop().await });
                tokio::time::sleep(Duration::from_millis(fate.pick(0..2000))).await;
                *slot.lock().unwrap() = start();
            }
        });
        first
    }

    fn one_of(&self, service: &str) -> Replica {
        let all = self.all.iter().map(|slot| slot.lock().unwrap().clone());
        all.filter(|replica| replica.service.name() == service)
            .nth(self.fate.pick(0..2) as usize)
            .unwrap()
    }

    pub fn crashes(&self) -> usize {
        self.crashes.load(Relaxed)
    }

    pub async fn assert_no_dead_letters(&self) {
        for slot in &self.all {
            let service = slot.lock().unwrap().service.clone();
            for letter in service.records().list(DeadLetter::PREFIX, "", 1).await.unwrap() {
                assert_eq!(String::from_utf8_lossy(&letter.value), "", "an event was set aside");
            }
        }
    }
}

impl Transport for Replicas {
    async fn send(
        &self,
        caller: &str,
        method: &Method,
        path: &str,
        body: &Value,
        key: &str,
    ) -> Option<(u16, Value)> {
        let mentions = |words: &[&str]| words.iter().any(|word| path.contains(word));
        let replica = self.one_of(match () {
            () if mentions(&["/partner-requests"]) => "partner-request",
            () if mentions(&["/wallets", "/transfers"]) => "wallet",
            () if mentions(&["/bookings", "/waiting-list", "/courts", "/rules"]) => "court",
            () => "member",
        });
        let request = Request::builder()
            .method(method)
            .uri(format!("{API_ROOT}{path}"))
            .header("idempotency-key", key);
        let request = request
            .extension(Principal(caller.parse().unwrap()))
            .body(Body::from(body.to_string()));
        let answer = replica
            .death
            .run_until_cancelled(replica.router.clone().oneshot(request.unwrap()))
            .await?;
        let (head, body) = answer.unwrap().into_parts();
        Some((
            head.status.as_u16(),
            serde_json::from_slice(&read_body(body, usize::MAX).await.unwrap()).unwrap(),
        ))
    }

    /// There is no gateway here, so an id is all that a caller needs.
    fn credentials(&self, _: &mut Value) {}

    async fn sign_in(&self, member: &Value) -> String {
        text(&member["memberId"])
    }
}
