//! Clients who send random commands, repeat each until it is answered, and note what was
//! acknowledged, so that the outcome can be checked against their own books.

mod commands;
mod tally;

use std::{cell::RefCell, collections::BTreeMap, time::Duration};

use futures::future::join_all;
use rand::{SeedableRng, rngs::StdRng};
use reqwest::Method;
use serde_json::{Value, json};
pub use tally::Tally;
use tokio::time::{Instant, sleep};

use crate::{ZONE, text};

const MEMBERS_PER_CLUB: usize = 8;
const OPENING_CREDIT: i64 = 3000;
/// Far longer than any fault lasts.
const PATIENCE: Duration = Duration::from_secs(300);

/// How the clients reach the system.
pub trait Transport {
    /// The status and the body, or `None` if the caller cannot know what happened.
    fn send(
        &self,
        caller: &str,
        method: &Method,
        path: &str,
        body: &Value,
        key: &str,
    ) -> impl Future<Output = Option<(u16, Value)>>;

    /// Adds what `sign_in` will need to a new member's fields.
    fn credentials(&self, member: &mut Value);

    /// What `send` takes as this member's `caller`.
    fn sign_in(&self, member: &Value) -> impl Future<Output = String>;
}

pub struct Workload<T> {
    pub transport: T,
    operator: String,
    /// The days that everybody competes for.
    days: Vec<String>,
    clubs: Vec<WorkClub>,
    books: RefCell<Books>,
}

struct WorkClub {
    id: String,
    members: Vec<Member>,
}

struct Member {
    id: String,
    caller: String,
}

#[derive(Default)]
struct Books {
    sent: u64,
    acknowledged: u64,
    repeats: u64,
    /// Credits less debits, by member.
    paid_in: BTreeMap<String, i64>,
    /// By club, in the order of their acknowledgement.
    requests: BTreeMap<String, Vec<Made>>,
    bookings: BTreeMap<String, Vec<Made>>,
    transfers: Vec<String>,
    cancelled: Vec<String>,
}

#[derive(Clone)]
struct Made {
    id: String,
    owner: usize,
}

impl<T: Transport> Workload<T> {
    /// Few courts and little money, so that commands clash. Every second club has a cap.
    pub async fn set_up(transport: T, operator: String, clubs: usize, days: Vec<String>) -> Self {
        let mut workload =
            Self { transport, operator, days, clubs: vec![], books: RefCell::default() };
        for number in 0..clubs {
            let club = workload.found_club(number).await;
            workload.clubs.push(club);
        }
        workload
    }

    async fn found_club(&self, number: usize) -> WorkClub {
        let club = json!({"name": "Example Club", "timeZone": ZONE, "currency": "EUR"});
        let id = text(&self.administer(Method::POST, "/clubs", club).await["clubId"]);
        let rules = json!({"maxActiveBookings": (number % 2 == 1).then_some(self.days.len() * 2)});
        self.administer(Method::PUT, &format!("/clubs/{id}/rules"), rules).await;
        for price in [1201, 0] {
            let court = json!({"name": format!("Court at {price}"), "opens": "16:00", "closes": "21:00", "pricePerHour": price});
            self.administer(Method::POST, &format!("/clubs/{id}/courts"), court).await;
        }
        let mut members = vec![];
        for _ in 0..MEMBERS_PER_CLUB {
            let mut member = json!({"name": "Ada Example", "level": 5});
            self.transport.credentials(&mut member);
            let member =
                self.administer(Method::POST, &format!("/clubs/{id}/members"), member).await;
            let member = Member {
                id: text(&member["memberId"]),
                caller: self.transport.sign_in(&member).await,
            };
            self.pay(&member, OPENING_CREDIT).await;
            members.push(member);
        }
        WorkClub { id, members }
    }

    /// Runs the clients, each with its own seed, for as long as `go_on` says.
    pub async fn run(&self, seed: u64, clients: u64, pause: Duration, go_on: impl Fn() -> bool) {
        let client = async |number: u64| {
            let mut dice = StdRng::seed_from_u64(seed.wrapping_mul(1000).wrapping_add(number));
            while go_on() {
                self.send_a_random_command(&mut dice).await;
                sleep(pause).await;
            }
        };
        join_all((0..clients).map(client)).await;
    }

    /// How many commands were answered 2xx.
    pub fn acknowledged(&self) -> u64 {
        self.books.borrow().acknowledged
    }

    /// How often a call had to be sent again.
    pub fn repeats(&self) -> u64 {
        self.books.borrow().repeats
    }

    async fn administer(&self, method: Method, path: &str, body: Value) -> Value {
        self.call(&self.operator, method, path, body)
            .await
            .unwrap_or_else(|refusal| panic!("{path} answered {refusal}"))
    }

    /// Repeats a call under one key until its outcome is known. A refusal is `Err`.
    async fn call(
        &self,
        caller: &str,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<Value, Value> {
        self.books.borrow_mut().sent += 1;
        let (key, start) = (self.books.borrow().sent.to_string(), Instant::now());
        let mut in_doubt = false;
        loop {
            match self.transport.send(caller, &method, path, &body, &key).await {
                Some((200..300, answer)) => {
                    self.books.borrow_mut().acknowledged += u64::from(method != Method::GET);
                    return Ok(answer);
                }
                // A locked member gets no decision and no first answer. The lock is soon lifted.
                Some((403, problem)) if in_doubt && problem["code"] == "member_locked" => {}
                Some((409, problem)) if problem["code"] == "already_done" => {}
                Some((403 | 404 | 409 | 422, problem)) => return Err(problem),
                Some((503, _)) | None => in_doubt = true,
                Some((status, answer)) => panic!("{path} answered {status}: {answer}"),
            }
            assert!(start.elapsed() < PATIENCE, "{path} was never answered");
            self.books.borrow_mut().repeats += 1;
            sleep(Duration::from_millis(200)).await;
        }
    }
}
