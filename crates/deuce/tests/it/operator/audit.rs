use std::sync::Arc;

use deuce::services;
use deuce_audit::{
    Audit,
    Promise::{self, *},
    Records, Report,
};
use deuce_runtime::ports::{Commit, Record};
use jiff::SignedDuration;
use serde_json::{Value, json, value::to_raw_value};
use uuid::Uuid;

use super::{
    Site, all_commits, deuce,
    season::{Season, settle},
    storage,
};
use crate::app::Backend;

on_both_backends!(each_kind_of_damage_is_found, a_server_under_load_raises_no_alarm);

/// The contents of every store, to be damaged and planted elsewhere.
#[derive(Clone)]
struct History {
    commits: Vec<(&'static str, Commit)>,
    records: Vec<(&'static str, Record)>,
    erased: String,
}

impl History {
    async fn of(season: &Season) -> Self {
        let backend = storage(season.flags()).open_beside().await.unwrap();
        let (mut profiles, mut records) =
            (Records::of(&backend.store("member"), "profile/"), vec![]);
        while let Some(page) = profiles.next_page().await.unwrap() {
            records.extend(page.into_iter().map(|record| ("member", record)));
        }
        Self { commits: all_commits(season.flags()).await, records, erased: season.erased.clone() }
    }

    /// Always embedded: new MongoDB databases are slow to make, and the checks are the same.
    async fn audit(&self, saga_patience: SignedDuration) -> Report {
        let site = Site::new(Backend::Embedded);
        let backend = site.open().await;
        for service in services::names() {
            let commits = Vec::from_iter(kept_by(service, &self.commits));
            if !commits.is_empty() {
                backend.store(service).append(&commits).await.unwrap();
            }
            let records = Vec::from_iter(kept_by(service, &self.records));
            if !records.is_empty() {
                backend.store(service).put_records(&records).await.unwrap();
            }
        }
        let audit = Audit { saga_patience, ..Audit::default() };
        audit.run(&*backend, &services::blueprints(), &|_| ()).await.unwrap()
    }

    fn first(&self, name: &str) -> usize {
        let has_it = |(_, commit): &(_, Commit)| commit.events.iter().any(|it| it.name == name);
        self.commits.iter().position(has_it).unwrap_or_else(|| panic!("no {name}"))
    }

    fn edit(&mut self, name: &str, change: impl FnOnce(&mut Value)) {
        let at = self.first(name);
        let event = self.commits[at].1.events.iter_mut().find(|event| event.name == name).unwrap();
        let mut data = serde_json::from_str(event.data.get()).unwrap();
        change(&mut data);
        Arc::make_mut(event).data = to_raw_value(&data).unwrap();
    }

    /// Adds a changed copy of an event to the end of its stream. `change` also sees the last data.
    fn repeat(&mut self, name: &str, change: impl FnOnce(&mut Value, Value)) {
        let (service, original) = self.commits[self.first(name)].clone();
        let (_, last) = self.commits.iter().rfind(|(_, it)| it.stream == original.stream).unwrap();
        let before = last.events.last().unwrap();
        let mut event = (**original.events.iter().find(|it| it.name == name).unwrap()).clone();
        let mut data = serde_json::from_str(event.data.get()).unwrap();
        change(&mut data, serde_json::from_str(before.data.get()).unwrap());
        (event.version, event.data) = (before.version + 1, to_raw_value(&data).unwrap());
        let (id, sequence, events) = (Uuid::now_v7(), last.sequence + 1, vec![event.into()]);
        self.commits.push((service, Commit { id, sequence, events, receipts: vec![], ..original }));
    }

    /// Books a movement again, with figures that add up.
    fn book_again(&mut self, name: &str) {
        self.repeat(name, |data, last| {
            data["balance"] =
                json!(last["balance"].as_i64().unwrap() + data["amount"].as_i64().unwrap());
        });
    }

    /// Ends a stream just before an event, as if the saga had stopped there.
    fn cut_before(&mut self, name: &str) {
        let cut = self.commits[self.first(name)].1.position();
        self.commits.retain(|(_, it)| it.stream != cut.stream || it.sequence < cut.sequence);
    }
}

fn kept_by<T: Clone>(service: &str, all: &[(&str, T)]) -> impl Iterator<Item = T> {
    all.iter().filter(move |(keeper, _)| *keeper == service).map(|(_, item)| item.clone())
}

fn another() -> Value {
    json!(Uuid::new_v4())
}

/// What is planted, and the promise and the words under which it must be reported.
type Damage = (fn(&mut History), Promise, &'static str);

/// Wrong from the first moment.
const FAULTS: &[Damage] = &[
    (|it| drop(it.commits.remove(it.first("SessionReserved"))), WholeStreams, "follows commit 0"),
    (|it| it.edit("ClubFounded", |club| *club = json!({})), WholeStreams, "does not fit its type"),
    (
        |it| {
            let receipts = it.commits[it.first("FeeCaptured")].1.receipts.clone();
            it.book_again("FeeCaptured");
            it.commits.last_mut().unwrap().1.receipts = receipts;
        },
        WholeStreams,
        "took effect twice",
    ),
    (
        |it| {
            it.repeat("SessionCreateSucceeded", |booking, _| {
                (booking["bookingId"], booking["players"]) = (another(), json!([another()]));
            });
        },
        NoDoubleBooking,
        "court ",
    ),
    (
        |it| {
            it.repeat("SessionCreateSucceeded", |booking, _| {
                (booking["bookingId"], booking["courtId"]) = (another(), another());
            });
        },
        NoDoubleBooking,
        "player ",
    ),
    (|it| it.edit("FeeCaptured", |fee| fee["balance"] = json!(7)), MoneyConserved, "balance is 7"),
    (|it| it.book_again("TransferReceived"), MoneyConserved, "one of 2 times"),
    (|it| it.book_again("BalanceAdjusted"), MoneyConserved, "is booked twice"),
    (|it| it.cut_before("TransferReceived"), MoneyConserved, "not both sent and received"),
    (|it| it.cut_before("TransferRequested"), MoneyConserved, "it does not exist"),
    (|it| it.book_again("FeeCaptured"), FeesOnce, "600 was taken from"),
    (|it| it.book_again("FeeRefunded"), FeesOnce, "600 was paid to"),
    (|it| it.cut_before("SessionCancelled"), FeesOnce, "without cause"),
    (|it| it.cut_before("SessionCreateFailed"), SagasEnd, "is ACCEPTED"),
    (
        |it| {
            it.edit("SessionCancelled", |data| data["reason"]["detail"] = json!("ask Ada Example"))
        },
        PersonalData,
        "its field detail holds a member's name",
    ),
    (
        |it| it.edit("MemberRegistered", |member| member["email"] = json!("ada@example.org")),
        PersonalData,
        "its field email holds an e-mail address",
    ),
    (|it| drop(it.records.remove(0)), PersonalData, "it is missing"),
];

/// Wrong only once the saga is overdue.
const DELAYS: &[Damage] = &[
    (|it| it.cut_before("FeeRefunded"), FeesOnce, "never refunded"),
    (|it| it.cut_before("FeeCaptured"), FeesOnce, "never taken"),
    (|it| it.cut_before("SessionCreateFailed"), SagasEnd, "PENDING since"),
    (|it| it.cut_before("TransferCompleted"), SagasEnd, "PENDING since"),
    (|it| it.cut_before("RequestOpened"), SagasEnd, "INITIATED since"),
    (|it| it.cut_before("RequestAccepted"), SagasEnd, "ACCEPT_PENDING since"),
    (|it| it.cut_before("HoldReleased"), NothingLeftHeld, "is still held"),
    (|it| it.cut_before("RequestAcceptPending"), NothingLeftHeld, "holds a court"),
    (
        |it| {
            let note = Record::json(format!("note/{}/1", it.erased), &"a note", None).unwrap();
            it.records.push(("wallet", note));
        },
        PersonalData,
        "its member was erased",
    ),
];

async fn each_kind_of_damage_is_found(backend: Backend) {
    let mut season = Season::play(backend).await;
    season.deployment.all[0].kill();
    let history = History::of(&season).await;
    let (at_once, in_an_hour) = (SignedDuration::ZERO, SignedDuration::from_hours(1));
    let sound = history.audit(at_once).await;
    assert!(sound.holds() && sound.events > 30, "{sound}");

    let faults = FAULTS.iter().map(|fault| (fault, in_an_hour));
    for (&(plant, promise, words), patience) in faults.chain(DELAYS.iter().map(|it| (it, at_once)))
    {
        let mut damaged = history.clone();
        plant(&mut damaged);
        let report = damaged.audit(patience).await;
        let mut findings = report.findings.iter();
        let is_found = findings.any(|it| it.promise == promise && it.fault.contains(words));
        assert!(is_found && !report.holds(), "expected {words:?} in\n{report}");
        assert!(!report.to_string().to_lowercase().contains("example"), "{report}");
    }

    let mut greedy = history.clone();
    greedy.book_again("FeeCaptured");
    let (service, second_fee) = greedy.commits.pop().unwrap();
    let stores = storage(season.flags()).open().await.unwrap();
    stores.store(service).append(&[second_fee]).await.unwrap();
    let projection_patience = std::time::Duration::from_millis(100);
    let audit = Audit { projection_patience, ..Audit::default() };
    let report = audit.run(&*stores, &services::blueprints(), &|_| ()).await.unwrap();
    assert!(report.broken.contains_key(&FeesOnce), "{report}");
    assert!(report.to_string().contains("wallet: it is not catching up"), "{report}");

    let mut under_way = history.clone();
    ["TransferCompleted", "RequestAccepted"].iter().for_each(|name| under_way.cut_before(name));
    let report = under_way.audit(in_an_hour).await;
    assert!(report.holds(), "{report}");
}

async fn a_server_under_load_raises_no_alarm(backend: Backend) {
    let season = Season::play(backend).await;
    let audits = async {
        for _ in 0..3 {
            let printed = deuce(&["audit"], season.flags()).await.succeeds("Checked");
            assert!(!printed.contains("note "), "{printed}");
        }
    };
    season.under_load(audits).await;
    settle(&season.deployment).await;
}
