//! What is on the courts: on one day, and over many.

use std::collections::BTreeMap;

use axum::extract::State;
use deuce_contracts::{ClubId, CourtId, Day, Name, Slot, TimeOfDay, court::Rules};
use deuce_directory::Caller;
use deuce_runtime::{
    Result, Service,
    http::{List, Page, Path, Query, Reply},
};
use futures::try_join;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{blocks::add_titles, managed_facility, views::ScheduledBooking};
use crate::{
    desk,
    domain::{
        ClubDay,
        blocks::CourtBlock,
        courts::{CourtCategory, Weekday},
        facility::find,
        require,
        schedule::Schedule,
    },
    queries::Bookings,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OnDate {
    date: Day,
}

/// A day's pending and confirmed bookings, earliest first
#[utoipa::path(get, path = "/clubs/{id}/schedule", params(OnDate, Page),
    responses((status = OK, body = List<ScheduledBooking>)))]
pub async fn get_schedule(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(OnDate { date }): Query<OnDate>,
    Query(page): Query<Page>,
) -> Result<Reply<List<ScheduledBooking>>> {
    let club = caller.visible_club(id).await?;
    let bookings = Bookings::open(&service).await?.live_on(id, date, &page).await?;
    Ok(Reply::ok(bookings.map(|booking| ScheduledBooking::new(&booking, &caller, &club))))
}

#[derive(Serialize, ToSchema)]
pub struct DayGrid {
    date: Day,
    rules: Rules,
    courts: Vec<GridCourt>,
    /// Those that apply on this date.
    blocks: Vec<CourtBlock>,
    bookings: Vec<ScheduledBooking>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GridCourt {
    court_id: CourtId,
    name: Name,
    category: Option<CourtCategory>,
    /// Null, like `closes`, on a weekday when the court does not open.
    opens: Option<TimeOfDay>,
    closes: Option<TimeOfDay>,
}

/// All that it takes to draw a day: rules, courts with their hours, blocks and bookings
#[utoipa::path(get, path = "/clubs/{id}/grid", params(OnDate),
    responses((status = OK, body = DayGrid)))]
pub async fn get_grid(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(OnDate { date }): Query<OnDate>,
) -> Result<Reply<DayGrid>> {
    let (club, day) = (caller.visible_club(id).await?, ClubDay(id, date));
    let (terms, schedule) =
        try_join!(desk::terms(&service, &club), service.load::<Schedule>(&day))?;
    let facility = &terms.facility;

    let blocks = facility.blocks.iter().filter(|block| block.details.on(date).is_some());
    let mut blocks: Vec<_> = blocks.cloned().collect();
    add_titles(&service, &mut blocks).await?;
    let courts = facility.courts.iter().map(|court| {
        let (open, category) = (court.details.open_on(date), court.details.category_id);
        GridCourt {
            court_id: court.court_id,
            name: court.details.name.clone(),
            category: category.and_then(|id| find(&facility.categories, id).ok().cloned()),
            opens: open.map(|open| open.start_time),
            closes: open.map(|open| open.end_time),
        }
    });
    let mut live = schedule.state.live.clone();
    live.sort_by_key(|booking| booking.slot);
    let bookings = live.iter().map(|it| ScheduledBooking::new(it, &caller, &club)).collect();
    Ok(Reply::ok(DayGrid { date, rules: terms.rules, courts: courts.collect(), blocks, bookings }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsagePeriod {
    from: Day,
    /// The last day, at most 365 days after `from`.
    to: Day,
}

/// One hour of one weekday, summed over the period and the courts.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CourtUsage {
    weekday: Weekday,
    hour: u16,
    booked_minutes: u32,
    /// By the courts and opening hours of today.
    open_minutes: u32,
}

/// Court use by weekday and hour, for managers
#[utoipa::path(get, path = "/clubs/{id}/court-usage", params(UsagePeriod),
    responses((status = OK, body = List<CourtUsage>)))]
pub async fn get_usage(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<ClubId>,
    Query(UsagePeriod { from, to }): Query<UsagePeriod>,
) -> Result<Reply<List<CourtUsage>>> {
    let (_, facility) = managed_facility(&service, &caller, id).await?;
    require((from..=from.plus_days(365)).contains(&to), "to must be 0 to 365 days after from")?;

    let mut cells = BTreeMap::<_, (u32, u32)>::new();
    let counts = Bookings::open(&service).await?.counts(id, from, to).await?;
    for (date, start_time, end_time, count) in counts {
        for (cell, minutes) in by_hour(Slot { date, start_time, end_time }) {
            cells.entry(cell).or_default().0 += minutes * count;
        }
    }
    for date in (0..).map(|days| from.plus_days(days)).take_while(|date| *date <= to) {
        let open = facility.state.courts.iter().filter_map(|court| court.details.open_on(date));
        for (cell, minutes) in open.flat_map(by_hour) {
            cells.entry(cell).or_default().1 += minutes;
        }
    }
    let items = cells.into_iter().map(|((weekday, hour), (booked_minutes, open_minutes))| {
        CourtUsage { weekday, hour, booked_minutes, open_minutes }
    });
    Ok(Reply::ok(List { items: items.collect(), next_cursor: None }))
}

/// How many of a slot's minutes fall into each hour.
fn by_hour(slot: Slot) -> impl Iterator<Item = ((Weekday, u16), u32)> {
    let (start, end) = (slot.start_time.minutes(), slot.end_time.minutes());
    (start / 60..end.div_ceil(60)).map(move |hour| {
        let minutes = end.min(hour * 60 + 60) - start.max(hour * 60);
        ((Weekday::of(slot.date), hour), minutes.into())
    })
}
