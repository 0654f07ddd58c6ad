use deuce_testkit::{day, window};

use super::{
    fees::{cancel, settles_at},
    imports::import,
    *,
};
use crate::app::Backend;

on_both_backends!(
    a_periods_totals_equal_the_balances,
    a_long_export_has_every_entry_and_no_formula,
);

struct Rows(Vec<csv::StringRecord>);

impl Rows {
    async fn export(club: &Club, from: &str, to: &str) -> Self {
        let path = club.path(&format!("/wallet-export?from={from}&to={to}"));
        let answer = club.operator.get(path).await;
        assert_eq!(answer.header("content-type"), "text/csv; charset=utf-8");
        let file = text(&answer.expect(200));
        Self(csv::Reader::from_reader(file.as_bytes()).records().map(Result::unwrap).collect())
    }

    fn of(&self, kind: &str) -> impl Iterator<Item = &csv::StringRecord> {
        self.0.iter().filter(move |row| &row[0] == kind)
    }

    fn sum(&self, kind: &str) -> i64 {
        self.of(kind).map(|row| row[4].parse::<i64>().unwrap()).sum()
    }

    fn totals(&self) -> [i64; 3] {
        assert_eq!(self.sum("OPENING_BALANCE"), self.sum("OPENING_TOTAL"));
        assert_eq!(self.sum("CLOSING_BALANCE"), self.sum("CLOSING_TOTAL"));
        ["OPENING_TOTAL", "CLOSING_TOTAL", "FEE_INCOME"].map(|kind| self.sum(kind))
    }
}

async fn a_periods_totals_equal_the_balances(backend: Backend) {
    let app = backend.app_at("2027-06-30T23:55+02:00").await;
    let club = app.club().await;
    club.court(1200).await;
    let (ann, ben) = (funded(&club, 5000).await, funded(&club, 300).await);
    funded(&app.club().await, 77).await;

    app.set_clock("2027-07-01T00:01+02:00");
    club.credit(&ben, 1000).await;
    send(&ann, &ben, 250).wait().await.expect(201);
    let book = |start, end| ann.post("/bookings", window("2027-07-06", start, end)).wait();
    book("18:00", "19:00").await.expect(201);
    let given_up = book("19:00", "20:00").await.expect(201);
    settles_at(&ann, 2350).await;
    cancel(&ann, &given_up).await.expect(200);
    settles_at(&ann, 3550).await;

    let july = Rows::export(&club, "2027-07-01", "2027-07-31").await;
    assert_eq!(july.totals(), [5300, 5100, 1200]);
    let sums = ["CREDIT", "TRANSFER_OUT", "TRANSFER_IN", "FEE", "REFUND"].map(|it| july.sum(it));
    assert_eq!(sums, [1000, -250, 250, -2400, 1200]);
    for wallet in club.operator.items(club.path("/wallets")).await {
        let closing = july.of("CLOSING_BALANCE").find(|row| wallet["memberId"] == row[3]).unwrap();
        assert_eq!(closing[4], wallet["balance"].to_string());
    }
    assert_eq!(Rows::export(&club, "2027-06-01", "2027-06-30").await.totals(), [0, 5300, 0]);
    assert_eq!(Rows::export(&club, "2027-08-01", "2027-08-31").await.totals(), [5100, 5100, 0]);
    let reversed = club.path("/wallet-export?from=2027-07-02&to=2027-07-01");
    club.operator.get(reversed).await.refused(422, "invalid_value");
}

async fn a_long_export_has_every_entry_and_no_formula(backend: Backend) {
    let club = backend.club().await;
    let ann = club.player().await;
    let entries = vec![json!({"date": "2026-10-01", "amount": 2}); 1000];
    let accounts = json!([{"memberId": ann.id, "openingBalance": 2000, "entries": entries}]);
    import(&club, accounts).await.expect(200);
    let notes = [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "'@SUM(A1)"),
        ("-5; +5", "'-5;' +5"),
        ("Jörg's \"prize\", 2nd-best", "Jörg's \"prize\", 2nd-best"),
    ];
    for (note, _) in notes {
        let credit = json!({"amount": 1, "note": note});
        club.operator.post(wallet(&ann, "/credits"), credit).await.expect(201);
    }

    let rows = Rows::export(&club, &day(-1), &day(1)).await;
    assert_eq!((rows.of("IMPORTED").count(), rows.totals()), (1000, [0, 2004, 0]));
    assert_eq!(Vec::from_iter(rows.of("CREDIT").map(|row| &row[7])), notes.map(|(_, safe)| safe));
}
