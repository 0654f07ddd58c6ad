//! CPU time and memory of processes, from `/proc`.

use std::{fs, time::Duration};

const TICK: Duration = Duration::from_millis(10);

/// Of a process and all below it, since PostgreSQL has one for each connection.
pub fn time(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let after_name = stat.rsplit_once(") ").unwrap_or_default().1;
    // User and system time, then the same of children that have ended.
    let ticks =
        after_name.split(' ').skip(11).take(4).filter_map(|ticks| ticks.parse::<u32>().ok());
    let children =
        fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    let children = children.split_whitespace().filter_map(|child| child.parse().ok());
    TICK * ticks.sum::<u32>() + children.map(time).sum::<Duration>()
}

/// The benchmark's own, without the servers that it started.
pub fn own_time() -> Duration {
    let schedule = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    Duration::from_nanos(
        schedule.split(' ').next().and_then(|nanos| nanos.parse().ok()).unwrap_or(0),
    )
}

pub fn resident_megabytes(pid: u32) -> f64 {
    megabytes(pid, "VmRSS:")
}

/// The most that has been resident since the process started.
pub fn peak_megabytes(pid: u32) -> f64 {
    megabytes(pid, "VmHWM:")
}

fn megabytes(pid: u32, label: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0.0) / 1000.0
}
