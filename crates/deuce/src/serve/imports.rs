//! The settings of the ingestion service.

use clap::{Args, builder::RangedU64ValueParser};
use deuce_ingestion::{ImportSaga, Settings};
use deuce_runtime::Blueprint;

/// Small batches keep other callers waiting less, and here they cost the import little.
const EMBEDDED_BATCH: usize = 25;

#[derive(Args, Clone)]
#[group(id = "imports")]
#[command(next_help_heading = "Imports")]
pub struct Options {
    /// How many calls one step of an import has under way at once
    #[arg(long, env = "DEUCE_IMPORT_CONCURRENCY", default_value_t = Settings::default().concurrency, value_parser = up_to(16))]
    import_concurrency: usize,
    /// How many rows go into one call [default: 25 embedded, 1000 on the cluster backend]
    #[arg(long, env = "DEUCE_IMPORT_BATCH", value_parser = up_to(1_000))]
    import_batch: Option<usize>,
    /// Sagas to switch off: organisation, products, facilities, players, content
    #[arg(long, env = "DEUCE_IMPORT_SKIP", value_name = "SAGA", value_delimiter = ',')]
    import_skip: Vec<ImportSaga>,
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    (1..=most).into()
}

impl Options {
    pub fn run_every_saga(&mut self) {
        self.import_skip.clear();
    }

    pub fn arrange(&self, blueprint: Blueprint, is_embedded: bool) -> Blueprint {
        if blueprint.name() != deuce_ingestion::NAME {
            return blueprint;
        }
        let usual = if is_embedded { EMBEDDED_BATCH } else { Settings::default().batch };
        let (concurrency, batch) = (self.import_concurrency, self.import_batch.unwrap_or(usual));
        Settings { concurrency, batch, off: self.import_skip.clone() }.apply(blueprint)
    }
}
