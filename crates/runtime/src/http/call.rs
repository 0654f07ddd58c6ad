use std::{ops::Deref, time::Duration};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header::IF_MATCH, request::Parts},
};
use deuce_kernel::{Aggregate, Event};
use tokio::time::{Instant, timeout_at};

use crate::{Context, Error, Outcome, Result, Service, Versioned, commands::Key};

const LONGEST_WAIT_SECONDS: u64 = 30;
/// The feed can miss events in an outage, so a waiter also looks for itself this often.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// The context of a request that writes. Its commands honour `Idempotency-Key` and `If-Match`.
pub struct Call {
    context: Context,
    wait: Duration,
}

impl Call {
    /// Honours `Prefer: wait`: the state once the saga has `ended`, or else the latest one known.
    pub async fn wait_until<A: Aggregate>(
        &self,
        id: &A::Id,
        outcome: Outcome<A>,
        ended: impl Fn(&A) -> bool,
    ) -> Versioned<A> {
        let Outcome { state, version, replayed, watch, .. } = outcome;
        let mut known = Versioned { state, version };
        let deadline = Instant::now() + self.wait;
        // A repeat shows how its own saga ended, whatever has happened since.
        if replayed && !self.wait.is_zero() && A::SNAPSHOT_FORMAT.is_none() {
            let history = self.history::<A>(id).await.unwrap_or_default();
            let since = history.iter().filter(|event| event.version > version);
            for event in since.map_while(|event| A::Event::decode(event).ok()) {
                if ended(&known.state) {
                    break;
                }
                known.evolve(&event);
            }
        }
        let mut pause = if replayed { Duration::ZERO } else { LOOK_AGAIN };
        while !ended(&known.state) && Instant::now() < deadline {
            let later = async {
                match tokio::time::timeout(pause, watch.reach(known.version + 1)).await {
                    Ok(version) => self.load_at_least::<A>(id, version).await,
                    Err(_) => self.load::<A>(id).await,
                }
            };
            // The command is stored, so a failure here only means that the answer stays pending.
            let Ok(Ok(later)) = timeout_at(deadline, later).await else { break };
            (known, pause) = (later, LOOK_AGAIN);
        }
        known
    }
}

impl FromRequestParts<Service> for Call {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let cause =
            parts.extensions.get().ok_or_else(|| Error::internal("the call is untraced"))?;
        let mut context = Context::caused_by(service, *cause);
        context.key = parts.extensions.get::<Key>().cloned();
        context.expected = expected_versions(&parts.headers);
        Ok(Self { context, wait: preferred_wait(&parts.headers) })
    }
}

impl Deref for Call {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

fn list<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}

/// A tag that is no version matches nothing. Proxies that compress weaken tags, so `W/` is taken.
fn expected_versions(headers: &HeaderMap) -> Option<Vec<u64>> {
    let tags = || list(headers, IF_MATCH.as_str());
    let version = |tag: &str| tag.trim_start_matches("W/").trim_matches('"').parse().ok();
    let conditional = headers.contains_key(IF_MATCH) && !tags().any(|tag| tag == "*");
    conditional.then(|| tags().filter_map(version).collect())
}

/// RFC 7240: a preference that is not understood is ignored.
pub fn preferred_wait(headers: &HeaderMap) -> Duration {
    let seconds = list(headers, "prefer").find_map(|preference| {
        let (name, value) = preference.split(';').next()?.split_once('=')?;
        let seconds = value.trim().trim_matches('"').parse::<u64>().ok();
        seconds.filter(|_| name.trim().eq_ignore_ascii_case("wait"))
    });
    Duration::from_secs(seconds.unwrap_or(0).min(LONGEST_WAIT_SECONDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(name: &'static str, value: &'static str) -> HeaderMap {
        HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())])
    }

    #[test]
    fn prefer_is_read_among_other_preferences_and_capped() {
        for (value, seconds) in
            [("wait=5", 5), ("respond-async, Wait = 7", 7), ("wait=99", 30), ("wait=x", 0)]
        {
            assert_eq!(preferred_wait(&header("prefer", value)).as_secs(), seconds, "{value}");
        }
    }

    #[test]
    fn if_match_lists_the_versions_that_will_do() {
        assert_eq!(expected_versions(&header("if-match", r#""3", W/"4""#)), Some(vec![3, 4]));
        assert_eq!(expected_versions(&header("if-match", r#""abc""#)), Some(vec![]));
        assert_eq!(expected_versions(&header("if-match", "*")), None);
        assert_eq!(expected_versions(&HeaderMap::new()), None);
    }
}
