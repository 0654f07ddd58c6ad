use deuce_contracts::{
    BookingId, ClubId, CourtId, Day, MemberId, TimeOfDay,
    court::{Booking, BookingState, ScheduleEvent},
};
use deuce_kernel::{Event, Refusal};
use deuce_runtime::{
    Order, Reads, Result, Select, Service,
    http::{List, Page},
};

use crate::domain::waiting_list::{WaitingEntry, WaitingListEvent};

const LIVE: &str = "state IN ('PENDING', 'CONFIRMED')";
const WAITING: &str = "state = 'WAITING'";

/// Whose bookings a query is about.
#[derive(Clone, Copy)]
pub enum Of {
    Club(ClubId),
    Court(ClubId, CourtId),
    Player(MemberId),
}

impl Of {
    fn between(self, from: Option<Day>, to: Option<Day>) -> Select {
        // Both tables go by `listed`, because that is the one whose index gives the order.
        let select = match self {
            Self::Club(id) => Select::documents("bookings listed").filter("club_id = ?", id),
            Self::Court(club, court) => Select::documents("bookings listed")
                .filter("club_id = ? AND json(document) ->> 'courtId' = ?", (club, court)),
            Self::Player(id) => {
                Select::documents("booking_players listed JOIN bookings b ON b.id = booking_id")
                    .filter("member_id = ?", id)
            }
        };
        select
            .filter_some("listed.sort_key > ?", from)
            .filter_some("listed.sort_key < ?", to.map(|last| last.plus_days(1)))
    }
}

pub struct Bookings(Reads);

impl Bookings {
    pub async fn open(service: &Service) -> Result<Self> {
        service.read_only(&[ScheduleEvent::TOPIC]).await.map(Self)
    }

    pub async fn get(&self, id: BookingId) -> Result<Booking> {
        let booking = self.0.document(Select::documents("bookings").filter("id = ?", id)).await?;
        let unknown = || Refusal::not_found("unknown_booking", format!("there is no booking {id}"));
        Ok(booking.ok_or_else(unknown)?)
    }

    pub async fn list(
        &self,
        of: Of,
        (from, to): (Option<Day>, Option<Day>),
        state: Option<BookingState>,
        page: &Page,
    ) -> Result<List<Booking>> {
        let select = of.between(from, to).filter_some("state = ?", state);
        self.0.page(select, Order::Ascending("listed.sort_key"), page).await
    }

    pub async fn live(&self, of: Of, from: Day, to: Option<Day>) -> Result<Vec<Booking>> {
        let select = of.between(Some(from), to).only(LIVE).ending("ORDER BY listed.sort_key");
        self.0.documents(select).await
    }

    pub async fn live_on(&self, club: ClubId, date: Day, page: &Page) -> Result<List<Booking>> {
        let select = Select::documents("bookings").filter("club_id = ? AND date = ?", (club, date));
        self.0.page(select.only(LIVE), Order::Ascending("sort_key"), page).await
    }

    /// How many live bookings there are of each date, start and end.
    pub async fn counts(
        &self,
        club: ClubId,
        from: Day,
        to: Day,
    ) -> Result<Vec<(Day, TimeOfDay, TimeOfDay, u32)>> {
        let select = Select::new("date, start_time, end_time, COUNT(*)", "bookings")
            .filter("club_id = ? AND date BETWEEN ? AND ?", (club, from, to))
            .only(LIVE);
        self.0.rows(select.ending("GROUP BY date, start_time, end_time")).await
    }

    pub async fn overdue(&self, now: jiff::Timestamp) -> Result<Vec<Booking>> {
        let due = Select::documents("bookings").filter("due_at <= ?", now.as_millisecond());
        self.0.documents(due.ending("ORDER BY due_at LIMIT 2000")).await
    }
}

pub struct WaitingEntries(Reads);

impl WaitingEntries {
    pub async fn open(service: &Service) -> Result<Self> {
        service.read_only(&[WaitingListEvent::TOPIC]).await.map(Self)
    }

    pub async fn get(&self, id: BookingId) -> Result<WaitingEntry> {
        let select = Select::documents("waiting_entries").filter("id = ?", id);
        let unknown = || Refusal::not_found("unknown_entry", format!("there is no entry {id}"));
        Ok(self.0.document(select).await?.ok_or_else(unknown)?)
    }

    /// Those that still wait, for a time that is not over.
    pub async fn of(
        &self,
        owner: MemberId,
        (today, time): (Day, TimeOfDay),
        page: &Page,
    ) -> Result<List<WaitingEntry>> {
        let select = Select::documents("waiting_entries")
            .filter("owner = ? AND sort_key > ?", (owner, today))
            .filter("date > ? OR end_time > ?", (today, time));
        self.0.page(select.only(WAITING), Order::Ascending("sort_key"), page).await
    }

    pub async fn dates(&self, club: ClubId, from: Day) -> Result<Vec<(Day,)>> {
        let select = Select::new("DISTINCT date", "waiting_entries").only(WAITING);
        self.0.rows(select.filter("club_id = ? AND date >= ?", (club, from))).await
    }
}
