use std::{collections::BTreeMap, fmt};

const FINDINGS_KEPT_PER_PROMISE: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    WholeStreams,
    NoDoubleBooking,
    MoneyConserved,
    FeesOnce,
    SagasEnd,
    NothingLeftHeld,
    PersonalData,
    ReadModels,
}

const WORDING: [(Promise, &str); 8] = [
    (Promise::WholeStreams, "Streams are gapless and readable, and hold no message twice"),
    (Promise::NoDoubleBooking, "No court and no player is booked twice"),
    (Promise::MoneyConserved, "Money is neither created nor lost"),
    (Promise::FeesOnce, "Each fee is taken once and refunded at most once"),
    (Promise::SagasEnd, "Every saga ends"),
    (Promise::NothingLeftHeld, "Nothing is left held by a saga that has ended"),
    (Promise::PersonalData, "Personal data is in records alone, until it is erased"),
    (Promise::ReadModels, "Read models equal a fresh replay"),
];

/// It quotes ids and amounts, and never personal data.
#[derive(Clone, Debug)]
pub struct Finding {
    pub promise: Promise,
    pub place: String,
    pub fault: String,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub events: u64,
    pub rows: u64,
    /// How many findings there were, for each promise that is broken.
    pub broken: BTreeMap<Promise, u64>,
    /// The first of them.
    pub findings: Vec<Finding>,
    /// What an operator may want to know, though it breaks no promise.
    pub notes: Vec<String>,
}

impl Report {
    pub fn holds(&self) -> bool {
        self.broken.is_empty()
    }

    pub(crate) fn add(
        &mut self,
        promise: Promise,
        place: impl fmt::Display,
        fault: impl fmt::Display,
    ) {
        let count = self.broken.entry(promise).or_default();
        *count += 1;
        if *count <= FINDINGS_KEPT_PER_PROMISE {
            let (place, fault) = (place.to_string(), fault.to_string());
            self.findings.push(Finding { promise, place, fault });
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (promise, wording) in WORDING {
            let count = self.broken.get(&promise).copied().unwrap_or(0);
            writeln!(f, "{:<7}{wording}", if count == 0 { "ok" } else { "BROKEN" })?;
            for finding in self.findings.iter().filter(|finding| finding.promise == promise) {
                writeln!(f, "         {}: {}", finding.place, finding.fault)?;
            }
            if count > FINDINGS_KEPT_PER_PROMISE {
                writeln!(f, "         and {} more", count - FINDINGS_KEPT_PER_PROMISE)?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "note   {note}"))?;
        write!(f, "Checked {} events and {} rows.", self.events, self.rows)
    }
}
