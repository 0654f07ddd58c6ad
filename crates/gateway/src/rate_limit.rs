use std::{
    hash::Hash,
    net::{IpAddr, SocketAddr},
    num::NonZeroU32,
    sync::Arc,
};

use axum::{extract::ConnectInfo, http::Extensions};
use deuce_kernel::{Refusal, ensure};
use deuce_runtime::http::Principal;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use uuid::Uuid;

const REMEMBERED_CALLERS: usize = 50_000;

pub struct RateLimits(Option<Limits>);

struct Limits {
    per_member: Buckets<Uuid>,
    per_anonymous_address: Buckets<Option<IpAddr>>,
}

impl RateLimits {
    pub fn new(enabled: bool) -> Self {
        Self(enabled.then(|| Limits {
            per_member: Buckets::new(100, 1000),
            per_anonymous_address: Buckets::new(5, 200),
        }))
    }

    pub(crate) fn admit(
        &self,
        principal: Option<Principal>,
        request: &Extensions,
    ) -> Result<(), Refusal> {
        let Some(limits) = &self.0 else { return Ok(()) };
        match principal {
            Some(Principal(member)) => limits.per_member.take(member),
            None => limits
                .per_anonymous_address
                .take(request.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip())),
        }
    }
}

/// A token bucket for each recent caller.
struct Buckets<K> {
    quota: Quota,
    per_second: u32,
    by_caller: quick_cache::sync::Cache<K, Arc<DefaultDirectRateLimiter>>,
}

impl<K: Clone + Eq + Hash> Buckets<K> {
    fn new(per_second: u32, burst: u32) -> Self {
        let count = |count| NonZeroU32::new(count).expect("a limit is positive");
        let quota = Quota::per_second(count(per_second)).allow_burst(count(burst));
        Self { quota, per_second, by_caller: quick_cache::sync::Cache::new(REMEMBERED_CALLERS) }
    }

    fn take(&self, caller: K) -> Result<(), Refusal> {
        let new = || Ok::<_, Refusal>(Arc::new(RateLimiter::direct(self.quota)));
        ensure(self.by_caller.get_or_insert_with(&caller, new)?.check().is_ok(), || {
            Refusal::too_many(
                "rate_limited",
                format!("the limit is {} calls a second", self.per_second),
            )
        })
    }
}
