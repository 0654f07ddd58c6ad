//! How fast one caller may call, and how often anyone may guess a secret.

mod buckets;
mod guesses;

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    time::{Duration, Instant},
};

use axum::{
    extract::{ConnectInfo, Request},
    http::{Extensions, Method, StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
};
use buckets::Buckets;
use deuce_kernel::Refusal;
use deuce_runtime::http::{API_ROOT, Principal, Problem};
pub use guesses::Guess;
use guesses::Guesses;
use uuid::Uuid;

const CALLS_A_SECOND: u32 = 100;
const ANONYMOUS_CALLS_A_SECOND: u32 = 10;
/// These take no secret, so every call counts, and not only the refused ones.
const OPEN_TO_ALL: [&str; 2] = ["/auth/register", "/auth/reset"];

/// Where a call comes from: an IPv4 address, or the /64 that one IPv6 subscriber can choose from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address(Option<IpAddr>);

impl Address {
    fn of(request: &Extensions) -> Self {
        Self(request.get::<ConnectInfo<SocketAddr>>().map(|peer| match peer.ip().to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            v4 => v4,
        }))
    }
}

pub struct RateLimits(Option<Limits>);

struct Limits {
    per_member: Buckets<Uuid>,
    per_anonymous_address: Buckets<Address>,
    sign_ups: Buckets<Address>,
    exports: Buckets<Uuid>,
    guesses: Guesses,
}

/// A refusal that says how long it lasts.
#[derive(Debug)]
pub struct Throttled(Duration);

impl RateLimits {
    pub fn new(enabled: bool) -> Self {
        let second = Duration::from_secs(1);
        Self(enabled.then(|| Limits {
            per_member: Buckets::new(1000, second / CALLS_A_SECOND),
            per_anonymous_address: Buckets::new(1000, second / ANONYMOUS_CALLS_A_SECOND),
            sign_ups: Buckets::new(200, 20 * second),
            exports: Buckets::new(5, 60 * second),
            guesses: Guesses::new(),
        }))
    }

    pub(crate) fn admit(
        &self,
        principal: Option<Principal>,
        request: &Extensions,
    ) -> Result<(), Refusal> {
        let Some(limits) = &self.0 else { return Ok(()) };
        let now = Instant::now();
        let (token, rate) = match principal {
            Some(Principal(member)) => (limits.per_member.take(member, now), CALLS_A_SECOND),
            None => (
                limits.per_anonymous_address.take(Address::of(request), now),
                ANONYMOUS_CALLS_A_SECOND,
            ),
        };
        token.map(drop).map_err(|_| {
            Refusal::too_many("rate_limited", format!("the limit is {rate} calls a second"))
        })
    }

    pub(crate) fn admit_export(&self, Principal(member): Principal) -> Result<(), Throttled> {
        let token = self.0.as_ref().map(|limits| limits.exports.take(member, Instant::now()));
        token.transpose().map(drop).map_err(Throttled)
    }

    pub(crate) fn sign_in(
        &self,
        login: &str,
        request: &Extensions,
    ) -> Result<Guess<'_>, Throttled> {
        let Some(limits) = &self.0 else { return Ok(Guess::default()) };
        limits.guesses.at_login(login, Address::of(request), Instant::now()).map_err(Throttled)
    }

    pub(crate) fn secret(&self, request: &Extensions) -> Result<Guess<'_>, Throttled> {
        let Some(limits) = &self.0 else { return Ok(Guess::default()) };
        limits.guesses.at_secret(Address::of(request), Instant::now()).map_err(Throttled)
    }

    /// Counts a call to a service, if it may hold a secret or signs somebody up.
    pub(crate) fn attempt(
        &self,
        principal: Option<Principal>,
        request: &Request,
    ) -> Result<Guess<'_>, Throttled> {
        let Some(limits) = self.0.as_ref().filter(|_| !request.method().is_safe()) else {
            return Ok(Guess::default());
        };
        let path = request.uri().path().strip_prefix(API_ROOT).unwrap_or_default();
        let address = || Address::of(request.extensions());
        let guess = match principal {
            None if OPEN_TO_ALL.contains(&path) => {
                limits.sign_ups.take(address(), Instant::now()).map(|_| Guess::default())
            }
            None => limits.guesses.at_secret(address(), Instant::now()),
            Some(Principal(member)) if may_edit_self(member, request.method(), path) => {
                limits.guesses.at_own_password(member, Instant::now())
            }
            Some(_) => Ok(Guess::default()),
        };
        guess.map_err(Throttled)
    }
}

/// Such an edit can hold `currentPassword`. An id that does not parse may be percent-encoded.
fn may_edit_self(member: Uuid, method: &Method, path: &str) -> bool {
    let id = path.strip_prefix("/members/").filter(|_| method == Method::PATCH);
    id.is_some_and(|id| id.parse().unwrap_or(member) == member)
}

impl IntoResponse for Throttled {
    fn into_response(self) -> Response {
        let seconds = self.0.as_secs_f64().ceil();
        let detail = format!("too many attempts; try again in {seconds} seconds");
        let problem = Problem::new(StatusCode::TOO_MANY_REQUESTS, "too_many_attempts", detail);
        ([(RETRY_AFTER, seconds.to_string())], problem).into_response()
    }
}
