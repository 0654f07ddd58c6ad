//! Real processes and real servers that fail.

mod delivery;
mod outages;
mod run;

use std::{cell::RefCell, collections::HashMap, time::Duration};

use deuce_testkit::{
    Client, OPERATOR_EMAIL, PASSWORD, Processes, day, flag, text,
    workload::{Tally, Transport, Workload},
};
use reqwest::Method;
use serde_json::Value;
use tokio::time::{Instant, sleep};

/// Longer than the longest deadline of a saga.
const SETTLING: Duration = Duration::from_secs(150);

/// Well within an access token's life.
const SIGNED_IN_FOR: Duration = Duration::from_secs(600);

/// Calls any of a deployment's gateways. A caller is named by their login.
struct Gateways {
    all: Vec<Client>,
    tokens: RefCell<HashMap<String, (String, Instant)>>,
}

impl Gateways {
    fn any(&self) -> &Client {
        &self.all[rand::random_range(0..self.all.len())]
    }

    /// `None` if signing in failed, as it may during a fault.
    async fn token(&self, login: &str) -> Option<String> {
        let known = self.tokens.borrow().get(login).cloned();
        if let Some((token, _)) = known.filter(|(_, since)| since.elapsed() < SIGNED_IN_FOR) {
            return Some(token);
        }
        let answer = self.any().login(login, PASSWORD).attempt().await.ok()?;
        let token = answer.body["accessToken"].as_str()?.to_owned();
        self.tokens.borrow_mut().insert(login.to_owned(), (token.clone(), Instant::now()));
        Some(token)
    }
}

impl Transport for Gateways {
    async fn send(
        &self,
        caller: &str,
        method: &Method,
        path: &str,
        body: &Value,
        key: &str,
    ) -> Option<(u16, Value)> {
        let gateway = self.any().with_token(&self.token(caller).await?);
        let call = gateway
            .call(method.clone(), path)
            .key(key)
            .with(|call| if body.is_null() { call } else { call.json(body) });
        call.attempt().await.ok().map(|answer| (answer.status, answer.body))
    }

    fn credentials(&self, member: &mut Value) {
        member["password"] = PASSWORD.into();
    }

    async fn sign_in(&self, member: &Value) -> String {
        let login = text(&member["userName"]);
        self.token(&login).await.expect("a new member can sign in");
        login
    }
}

async fn workload(deployment: &Processes, clubs: usize, days: i32) -> Workload<Gateways> {
    let gateways = deployment.all.iter().filter(|process| process.name == deployment.all[0].name);
    let all = gateways.map(|process| Client::new(&process.url)).collect();
    let (gateways, operator) =
        (Gateways { all, tokens: RefCell::default() }, OPERATOR_EMAIL.into());
    Workload::set_up(gateways, operator, clubs, (2..2 + days).map(day).collect()).await
}

/// Waits for the sagas to end, with nobody's help, and expects every promise to hold.
async fn assert_all_is_well(workload: &Workload<Gateways>, deployment: &Processes) {
    let start = Instant::now();
    loop {
        let tally = workload.tally().await;
        if tally == Tally::default() {
            break;
        }
        assert!(start.elapsed() < SETTLING, "{tally:#?}");
        sleep(Duration::from_secs(1)).await;
    }
    let audit =
        tokio::process::Command::from(deployment.command(&["audit"])).output().await.unwrap();
    let [printed, errors] =
        [&audit.stdout, &audit.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(audit.status.success() && !printed.contains("dead letters"), "{printed}{errors}");
}

/// Sends random commands for as long as `faults` takes.
async fn under_load(workload: &Workload<Gateways>, clients: u64, faults: impl Future<Output = ()>) {
    let ended = std::cell::Cell::new(false);
    let faults = async {
        faults.await;
        ended.set(true);
    };
    tokio::join!(
        workload.run(workload.acknowledged(), clients, Duration::from_millis(20), || !ended.get()),
        faults
    );
}

/// Returns when so many more commands have been acknowledged.
async fn more_commands(workload: &Workload<Gateways>, count: u64) {
    let target = workload.acknowledged() + count;
    while workload.acknowledged() < target {
        sleep(Duration::from_millis(10)).await;
    }
}

pub fn redis<T: redis::FromRedisValue>(url: &str, words: &[&str]) -> T {
    redis::Cmd::new().arg(words).query(&mut redis::Client::open(url).unwrap()).unwrap()
}
