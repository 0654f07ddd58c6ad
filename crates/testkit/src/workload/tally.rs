//! Compares what the API shows with what the clients were told.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::Value;

use super::{Made, Transport, WorkClub, Workload};
use crate::text;

/// Once everything has settled, all of this must be empty.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub lost: Vec<String>,
    pub applied_twice: Vec<String>,
    pub double_bookings: Vec<String>,
    pub cents_astray: i64,
    pub stuck: Vec<String>,
}

type ById = BTreeMap<String, Value>;

impl<T: Transport> Workload<T> {
    pub async fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        let mut owed = self.books.borrow().paid_in.clone();
        let transfers = self.books.borrow().transfers.clone();
        let transfers = stream::iter(transfers)
            .map(|id| async move { self.get(&self.operator, &format!("/transfers/{id}")).await });
        for transfer in transfers.buffered(32).collect::<Vec<_>>().await {
            if transfer["state"] == "COMPLETED" {
                *owed.entry(text(&transfer["from"])).or_default() -= amount(&transfer["amount"]);
                *owed.entry(text(&transfer["to"])).or_default() += amount(&transfer["amount"]);
            } else if transfer["state"] != "FAILED" {
                tally.stuck.push(transfer.to_string());
            }
        }
        for club in &self.clubs {
            let mut requests = ById::new();
            for member in &club.members {
                requests.append(
                    &mut self
                        .list(&member.caller, "/partner-requests?mine=true", "partnerRequestId")
                        .await,
                );
            }
            let bookings = self
                .list(&self.operator, &format!("/bookings?clubId={}", club.id), "bookingId")
                .await;
            self.compare_with_books(club, &requests, &bookings, &mut tally);
            check_sagas(&requests, &bookings, &mut tally);
            check_overlaps(&bookings, &mut tally);

            let is_paid = |booking: &&Value| {
                booking["state"] == "CONFIRMED"
                    || (booking["state"] == "CANCELLED" && booking["refund"] == false)
            };
            for share in
                bookings.values().filter(is_paid).flat_map(|booking| items(&booking["shares"]))
            {
                *owed.entry(text(&share["memberId"])).or_default() -= amount(&share["amount"]);
            }
        }
        for (member, owed) in owed {
            let wallet = self.get(&self.operator, &format!("/wallets/{member}")).await;
            let overdrawn = owed.min(0).abs();
            tally.cents_astray += (amount(&wallet["balance"]) - owed).abs()
                + amount(&wallet["held"]).abs()
                + overdrawn;
        }
        tally
    }

    /// Every command was repeated until it was answered, so the two must be the same.
    fn compare_with_books(
        &self,
        club: &WorkClub,
        requests: &ById,
        bookings: &ById,
        tally: &mut Tally,
    ) {
        let books = self.books.borrow();
        let is_direct = |booking: &Value| {
            booking["partnerRequestId"].is_null() && booking["fromWaitingList"] == false
        };
        let shown: BTreeSet<_> = requests
            .keys()
            .chain(bookings.iter().filter(|(_, it)| is_direct(it)).map(|(id, _)| id))
            .collect();
        let made = [&books.requests, &books.bookings]
            .into_iter()
            .filter_map(|made| made.get(&club.id))
            .flatten();
        let made: BTreeSet<_> = made.map(|Made { id, .. }| id).collect();
        tally.lost.extend(made.difference(&shown).map(|id| format!("the making of {id}")));
        tally.applied_twice.extend(shown.difference(&made).map(|id| {
            format!("never acknowledged: {:?}", requests.get(*id).or(bookings.get(*id)))
        }));

        let state_of = |id: &String| Some(&requests.get(id).or(bookings.get(id))?["state"]);
        let still_live = books
            .cancelled
            .iter()
            .filter(|id| state_of(id).is_some_and(|state| state != "CANCELLED"));
        tally.lost.extend(still_live.map(|id| format!("the cancellation of {id}")));
    }

    async fn get(&self, caller: &str, path: &str) -> Value {
        self.call(caller, Method::GET, path, Value::Null)
            .await
            .unwrap_or_else(|refusal| panic!("{path} answered {refusal}"))
    }

    async fn list(&self, caller: &str, path: &str, id: &str) -> ById {
        let (mut all, mut cursor) = (ById::new(), String::new());
        loop {
            let page = self.get(caller, &format!("{path}&limit=500{cursor}")).await;
            all.extend(items(&page["items"]).map(|item| (text(&item[id]), item.clone())));
            let Some(next) = page["nextCursor"].as_str() else { return all };
            cursor = format!("&cursor={next}");
        }
    }
}

/// Nothing is pending, and a request is accepted exactly if its booking stands.
fn check_sagas(requests: &ById, bookings: &ById, tally: &mut Tally) {
    let field = |all: &ById, id: &Value, name: &str| {
        id.as_str().and_then(|id| all.get(id)).map(|it| it[name].clone())
    };
    let unfinished_requests = requests.values().filter(|request| match &*text(&request["state"]) {
        "ACCEPTED" => {
            field(bookings, &request["bookingId"], "state").is_none_or(|state| state != "CONFIRMED")
        }
        state => !["OPEN", "CANCELLED"].contains(&state),
    });
    let unfinished_bookings = bookings.values().filter(|booking| {
        let request = |name| field(requests, &booking["partnerRequestId"], name);
        let is_orphan = request("state").is_some_and(|state| state != "ACCEPTED")
            || request("bookingId").is_some_and(|id| id != booking["bookingId"]);
        booking["state"] == "PENDING" || (booking["state"] == "CONFIRMED" && is_orphan)
    });
    tally.stuck.extend(unfinished_requests.chain(unfinished_bookings).map(Value::to_string));
}

fn check_overlaps(bookings: &ById, tally: &mut Tally) {
    let mut uses = vec![];
    for booking in bookings.values().filter(|booking| booking["state"] == "CONFIRMED") {
        let [date, start, end] =
            ["date", "startTime", "endTime"].map(|field| text(&booking[field]));
        let users = items(&booking["players"]).chain([&booking["courtId"]]);
        uses.extend(users.map(|user| ((text(user), date.clone()), start.clone(), end.clone())));
    }
    uses.sort();
    let clashes = uses.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[1].1 < pair[0].2);
    tally.double_bookings.extend(clashes.map(|pair| format!("{pair:?}")));
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().expect("an array").iter()
}

fn amount(value: &Value) -> i64 {
    value.as_i64().expect("an amount")
}
