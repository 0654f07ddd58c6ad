use std::{
    fmt,
    io::{IsTerminal, stderr},
};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use deuce_runtime::observe::trace;
use tracing::Event;
use tracing_subscriber::{
    EnvFilter, Registry,
    fmt::{
        FmtContext, FormatEvent,
        format::{JsonFields, Writer, format},
    },
};

#[derive(Args)]
#[group(id = "logging")]
pub struct Options {
    /// What to log, such as `debug` or `info,deuce_runtime=debug`
    #[arg(long, env = "DEUCE_LOG", global = true, default_value = "info")]
    log: String,
    /// With `json`, each line is an object, and has the trace id where there is one
    #[arg(long, env = "DEUCE_LOG_FORMAT", global = true, default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Options {
    pub fn install(&self) -> Result<()> {
        let filter = EnvFilter::try_new(&self.log).context("--log is not a valid filter")?;
        let log = tracing_subscriber::fmt().with_writer(stderr);
        match self.log_format {
            Format::Text => log.with_ansi(stderr().is_terminal()).with_env_filter(filter).init(),
            Format::Json => log.json().event_format(JsonWithTrace).with_env_filter(filter).init(),
        }
        Ok(())
    }
}

struct JsonWithTrace;

impl FormatEvent<Registry, JsonFields> for JsonWithTrace {
    fn format_event(
        &self,
        context: &FmtContext<'_, Registry, JsonFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let json = format().json().flatten_event(true);
        let Some(trace) = trace::current() else {
            return json.format_event(context, writer, event);
        };
        let mut line = String::new();
        json.format_event(context, Writer::new(&mut line), event)?;
        let (trace, span, rest) = (trace.trace_id, trace.span_id, &line["{".len()..]);
        write!(writer, r#"{{"trace_id":"{trace:032x}","span_id":"{span:016x}",{rest}"#)
    }
}
