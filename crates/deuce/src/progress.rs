//! Progress bars. They go to standard error, and only if that is a terminal.

use anyhow::Result;
use deuce_backends::Backend;
use indicatif::{ProgressBar, ProgressStyle};

pub fn bar(doing: &'static str, total: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix:16} {wide_bar} {percent:>3}% {eta:>4}")?;
    Ok(ProgressBar::new(total).with_style(style).with_prefix(doing))
}

pub async fn through_commits(
    doing: &'static str,
    backend: &dyn Backend,
    services: Vec<&'static str>,
) -> Result<ProgressBar> {
    let mut total = 0;
    for service in services {
        total += backend.estimate_commits(service).await?;
    }
    bar(doing, total)
}
