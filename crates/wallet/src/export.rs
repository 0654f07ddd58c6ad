//! The treasurer's CSV of a period: opening balances, entries, closing balances, then totals.

use std::{collections::BTreeMap, sync::Arc};

use deuce_contracts::{Currency, Day, MemberId, TimeOfDay, member::Club, spreadsheet};
use deuce_runtime::{Error, Result, Service};
use futures::{Stream, StreamExt, stream};
use serde::Serialize;

use crate::{
    projection::moment,
    queries,
    views::{WalletEntry, WalletEntryKind as Kind},
};

/// The byte order mark makes spreadsheets read the file as UTF-8.
const HEADER: &str = "\u{feff}kind,date,time,memberId,amountInMinorUnits,currency,reference,note\n";

#[derive(Serialize)]
struct Line<'a, K> {
    kind: K,
    date: Day,
    time: Option<TimeOfDay>,
    member_id: Option<MemberId>,
    amount: i64,
    currency: &'a Currency,
    reference: Option<String>,
    note: Option<String>,
}

pub struct Export {
    service: Service,
    club: Arc<Club>,
    from: Day,
    to: Day,
    /// The moment up to which entries have been written.
    reached: String,
    /// As of `reached`, so the closing balances agree with the lines even while money moves.
    balances: BTreeMap<MemberId, i64>,
    opening_total: i64,
    fee_income: i64,
}

impl Export {
    pub async fn start(service: Service, club: Arc<Club>, from: Day, to: Day) -> Result<Self> {
        let reached = start_of(&club, from);
        let balances = queries::balances_before(&service, club.club_id, &reached).await?;
        let opening_total = balances.values().sum();
        Ok(Self { service, club, from, to, reached, balances, opening_total, fee_income: 0 })
    }

    pub fn into_stream(self) -> impl Stream<Item = Result<Vec<u8>>> {
        let opening = [Ok(HEADER.into()), csv(self.balance_lines("OPENING_BALANCE", self.from))];
        let rest = stream::try_unfold(Some(self), |export| async {
            let Some(mut export) = export else { return Ok(None) };
            Ok(Some(match export.next_entries().await? {
                Some(page) => (page, Some(export)),
                None => (export.closing()?, None),
            }))
        });
        stream::iter(opening).chain(rest)
    }

    async fn next_entries(&mut self) -> Result<Option<Vec<u8>>> {
        let (club_id, end) = (self.club.club_id, start_of(&self.club, self.to.plus_days(1)));
        let (entries, mut moments) =
            queries::entries_between(&self.service, club_id, &self.reached, &end).await?;
        let Some(last) = moments.pop() else { return Ok(None) };
        self.reached = last;
        for entry in &entries {
            *self.balances.entry(entry.member_id).or_default() += entry.amount;
            if matches!(entry.kind, Kind::Fee | Kind::Refund) {
                self.fee_income -= entry.amount;
            }
        }
        csv(entries.iter().map(|entry| self.entry_line(entry))).map(Some)
    }

    fn closing(&self) -> Result<Vec<u8>> {
        let totals = [
            self.line("OPENING_TOTAL", self.from, None, self.opening_total),
            self.line("CLOSING_TOTAL", self.to, None, self.balances.values().sum()),
            self.line("FEE_INCOME", self.to, None, self.fee_income),
        ];
        csv(self.balance_lines("CLOSING_BALANCE", self.to).chain(totals))
    }

    fn balance_lines<K: Copy>(&self, kind: K, date: Day) -> impl Iterator<Item = Line<'_, K>> {
        self.balances.iter().map(move |(id, balance)| self.line(kind, date, Some(*id), *balance))
    }

    fn entry_line(&self, entry: &WalletEntry) -> Line<'_, Kind> {
        let (date, time) = self.club.time_zone.wall_clock(entry.booked_at);
        let reference = (entry.booking_id.map(|id| id.to_string()))
            .or(entry.transfer_id.map(|id| id.to_string()))
            .or(entry.original_date.map(|date| date.to_string()));
        Line {
            time: Some(time),
            reference,
            note: entry.note.as_deref().map(spreadsheet::guard),
            ..self.line(entry.kind, date, Some(entry.member_id), entry.amount)
        }
    }

    fn line<K>(&self, kind: K, date: Day, member_id: Option<MemberId>, amount: i64) -> Line<'_, K> {
        let currency = &self.club.currency;
        Line { kind, date, time: None, member_id, amount, currency, reference: None, note: None }
    }
}

fn start_of(club: &Club, day: Day) -> String {
    moment(club.time_zone.instant(day, TimeOfDay::START_OF_DAY))
}

fn csv(mut lines: impl Iterator<Item = impl Serialize>) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(vec![]);
    lines.try_for_each(|line| writer.serialize(line)).map_err(Error::internal)?;
    writer.into_inner().map_err(Error::internal)
}
