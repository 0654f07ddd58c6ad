mod accepting;
mod ending;
mod matching;
mod posting;
mod properties;

use deuce_contracts::{
    ClubId, CourtId, RequestId, Slot,
    court::{BookingState, Rules},
    member::Level,
    partner_request::RequestWishes,
};
use deuce_kernel::scenario::{Scenario, given};

use super::*;

/// 2027-07-01 at midnight in Berlin, five days before every window.
const NOW: Timestamp = Timestamp::constant(1_814_392_800, 0);
const OWNER: u128 = 1;

fn member(number: u128) -> MemberId {
    MemberId::numbered(number)
}

fn player(number: u128, tenths: Option<u8>) -> Player {
    Player { member_id: member(number), level: tenths.and_then(Level::from_tenths) }
}

fn slot(times: &str) -> Slot {
    format!("2027-07-06 {times}").parse().unwrap()
}

fn at(time: &str) -> Timestamp {
    format!("2027-07-06T{time}+02:00").parse().unwrap()
}

fn calendar() -> Calendar {
    Calendar { zone: "Europe/Berlin".parse().unwrap(), rules: Rules::default() }
}

fn post(times: &str) -> Post {
    Post {
        id: RequestId::numbered(1),
        club_id: ClubId::numbered(1),
        owner: member(OWNER),
        window: slot(times),
        duration_minutes: None,
        wishes: RequestWishes::default(),
        calendar: calendar(),
    }
}

fn checked(attempt: u32, refusal: Option<&str>) -> Command {
    Command::WindowChecked { attempt, refusal: refusal.map(|code| Reason::new(code, "")) }
}

fn opened(post: Post) -> Scenario<Request> {
    given(NOW, [Command::Post(post), checked(1, None)])
}

fn open() -> Scenario<Request> {
    opened(post("18:00-21:00"))
}

fn open_with(wishes: RequestWishes) -> Scenario<Request> {
    opened(Post { wishes, ..post("18:00-21:00") })
}

fn doubles() -> RequestWishes {
    RequestWishes { doubles: true, ..RequestWishes::default() }
}

fn move_to(times: &str) -> Command {
    let (start_time, end_time) = (Some(slot(times).start_time), Some(slot(times).end_time));
    let change = WindowChange { start_time, end_time, ..WindowChange::default() };
    Command::Change { by: member(OWNER), change, calendar: calendar() }
}

/// The booking that it may order has the player's number.
fn acceptance(number: u128) -> Acceptance {
    Acceptance {
        player: player(number, None),
        owners_favourites: vec![],
        times: None,
        booking_id: BookingId::numbered(number),
        calendar: calendar(),
    }
}

fn accept(number: u128) -> Command {
    Command::Accept(acceptance(number))
}

fn cancel(by: u128) -> Command {
    Command::Cancel { by: member(by), is_manager: false, zone: calendar().zone }
}

fn booking(number: u128, state: BookingState) -> Booking {
    let booking = serde_json::json!({
        "bookingId": BookingId::numbered(number), "clubId": ClubId::numbered(1), "orderedAt": NOW,
        "players": [], "guests": 0, "state": state, "slot": slot("18:00-19:00"),
        "courtId": CourtId::numbered(1), "shares": [], "refund": false, "windowPlayable": true,
    });
    serde_json::from_value(booking).unwrap()
}

fn answer(number: u128, state: BookingState) -> Command {
    Command::BookingAnswered(booking(number, state))
}

fn cannot_pay(number: u128, who: u128) -> Command {
    let reason = Some(Reason::new("insufficient_funds", "").concerning(member(who)));
    Command::BookingAnswered(Booking { reason, ..booking(number, BookingState::Rejected) })
}

fn lock(who: u128, up_to: Timestamp) -> Command {
    let reason = Reason::new("member_locked", "").concerning(member(who));
    Command::Bar(Bar { reason, up_to, zone: calendar().zone })
}

fn accepted() -> Scenario<Request> {
    open().when(accept(2)).when(answer(2, BookingState::Confirmed)).then(&["RequestAccepted"])
}

fn current(scenario: &Scenario<Request>) -> &PartnerRequest {
    scenario.state.current.as_ref().unwrap()
}

fn reason(scenario: &Scenario<Request>) -> &str {
    &current(scenario).reason.as_ref().unwrap().code
}
