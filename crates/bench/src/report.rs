use std::{collections::BTreeMap, time::Duration};

use crate::{
    load::{Figures, Timings},
    plot::Point,
    scenario::Scenario,
    subject::System,
};

pub struct Round {
    pub timings: Timings,
    pub cpu: Vec<(String, Duration)>,
    pub megabytes: f64,
    pub figures: Figures,
}

/// The rounds of one scenario, printed as rows of a Markdown table.
pub struct Report {
    scenario: Scenario,
    clients: usize,
    rounds: BTreeMap<System, Vec<Round>>,
}

impl Report {
    pub fn new(scenario: Scenario, clients: usize) -> Self {
        Self { scenario, clients, rounds: BTreeMap::new() }
    }

    pub fn add(&mut self, system: System, round: Round) {
        self.rounds.entry(system).or_default().push(round);
    }

    pub fn print_header() {
        println!(
            "| scenario | clients | system | per second | p50 ms | p99 ms | × Restate: rate, p50 | MB | CPU µs each | also |"
        );
        println!("|---|--:|---|--:|--:|--:|---|--:|---|---|");
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.rounds.iter().map(|(system, rounds)| Point {
            system: *system,
            per_second: rate(rounds),
            millis: millis(rounds, 50),
        })
    }

    pub fn print(&self) {
        for (system, rounds) in &self.rounds {
            let ratios = self.rounds.get(&System::Restate).map(|peer| {
                format!(
                    "{:.2}, {:.2}",
                    rate(rounds) / rate(peer),
                    millis(rounds, 50) / millis(peer, 50)
                )
            });
            let cpu = rounds[0].cpu.iter().enumerate().filter_map(|(at, (name, _))| {
                let each = median(rounds, |round| {
                    round.cpu[at].1.as_secs_f64() * 1e6 / round.timings.latencies.len() as f64
                });
                (each >= 1.0).then(|| format!("{name} {each:.0}"))
            });
            let figures = rounds[0].figures.iter().enumerate().map(|(at, (name, _))| {
                format!("{:.1} {name}", median(rounds, |round| round.figures[at].1))
            });
            let ceiling = system.ceiling().and_then(|ceiling| self.rounds.get(&ceiling));
            let share = ceiling.map(|it| format!("{:.3} of the ceiling", rate(rounds) / rate(it)));
            println!(
                "| {} | {} | {system} | {:.0} | {:.1} | {:.1} | {} | {:.0} | {} | {} |",
                self.scenario,
                self.clients,
                rate(rounds),
                millis(rounds, 50),
                millis(rounds, 99),
                ratios.unwrap_or_default(),
                rounds.iter().map(|round| round.megabytes).fold(0.0, f64::max),
                cpu.collect::<Vec<_>>().join(", "),
                figures.chain(share).collect::<Vec<_>>().join(", "),
            );
        }
    }
}

fn rate(rounds: &[Round]) -> f64 {
    median(rounds, |round| round.timings.per_second())
}

fn millis(rounds: &[Round], percent: usize) -> f64 {
    median(rounds, |round| round.timings.percentile_millis(percent))
}

fn median(rounds: &[Round], figure: impl Fn(&Round) -> f64) -> f64 {
    let mut figures: Vec<_> = rounds.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    (figures[(figures.len() - 1) / 2] + figures[figures.len() / 2]) / 2.0
}
