//! The settings of the ingestion service.

use clap::{Args, builder::RangedU64ValueParser};
use deuce_ingestion::{ImportSaga, Settings};
use deuce_runtime::Blueprint;

#[derive(Args, Clone)]
#[group(id = "imports")]
#[command(next_help_heading = "Imports")]
pub struct Options {
    /// How many calls one step of an import has under way at once
    #[arg(long, env = "DEUCE_IMPORT_CONCURRENCY", default_value_t = Settings::default().concurrency, value_parser = up_to(16))]
    import_concurrency: usize,
    /// How many rows go into one call
    #[arg(long, env = "DEUCE_IMPORT_BATCH", default_value_t = Settings::default().batch, value_parser = up_to(1_000))]
    import_batch: usize,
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

    pub fn arrange(&self, blueprint: Blueprint) -> Blueprint {
        if blueprint.name() != deuce_ingestion::NAME {
            return blueprint;
        }
        let (concurrency, batch) = (self.import_concurrency, self.import_batch);
        Settings { concurrency, batch, off: self.import_skip.clone() }.apply(blueprint)
    }
}
