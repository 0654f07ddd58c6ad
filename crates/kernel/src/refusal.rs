use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Why a command or a query was not carried out.
///
/// Refusals are stored with idempotency keys, so `detail` never quotes personal data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {detail}")]
pub struct Refusal {
    pub kind: RefusalKind,
    /// Stable, for programs.
    pub code: Cow<'static, str>,
    /// Names the field or the rule, for people.
    pub detail: String,
}

macro_rules! refusal_kinds {
    ($($(#[$doc:meta])* $kind:ident => $constructor:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum RefusalKind {
            $($(#[$doc])* $kind,)*
        }

        impl Refusal {
            $($(#[$doc])*
            pub fn $constructor(code: &'static str, detail: impl Into<String>) -> Self {
                Self { kind: RefusalKind::$kind, code: code.into(), detail: detail.into() }
            })*
        }
    };
}

refusal_kinds! {
    /// The request cannot be read, or a field is missing.
    Malformed => malformed,
    /// The caller is not known.
    Unauthenticated => unauthenticated,
    /// The caller may not do this.
    Forbidden => forbidden,
    /// No such thing exists.
    NotFound => not_found,
    /// The state does not allow it.
    Conflict => conflict,
    /// The caller has seen an older version.
    Stale => stale,
    /// A limit of size is passed.
    TooLarge => too_large,
    /// A value is not acceptable.
    Invalid => invalid,
    /// A limit of rate is passed.
    TooMany => too_many,
}

/// States a rule: `ensure(start < end, || Refusal::invalid(…))?`.
pub fn ensure(holds: bool, otherwise: impl FnOnce() -> Refusal) -> Result<(), Refusal> {
    holds.ok_or_else(otherwise)
}
