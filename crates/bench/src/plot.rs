//! Latency against throughput, as an SVG.

use std::path::Path;

use anyhow::{Result, ensure};
use plotters::prelude::*;

use crate::subject::System;

/// The colours are Okabe and Ito's, for colour-blind readers. A ceiling would dwarf the other lines.
const LINES: [(System, RGBColor); 4] = [
    (System::Embedded, RGBColor(0, 114, 178)),
    (System::Cluster, RGBColor(0, 158, 115)),
    (System::Separate, RGBColor(230, 159, 0)),
    (System::Restate, RGBColor(204, 121, 167)),
];
const FONT: (&str, u32) = ("sans-serif", 16);

pub struct Point {
    pub system: System,
    pub per_second: f64,
    pub millis: f64,
}

pub fn draw(file: &Path, points: &[Point]) -> Result<()> {
    let is_drawn = |point: &&Point| LINES.iter().any(|(system, _)| point.system == *system);
    let points: Vec<_> = points.iter().filter(is_drawn).collect();
    ensure!(!points.is_empty(), "a ceiling is not drawn, so there is nothing to plot");
    let fastest = points.iter().map(|point| point.per_second).fold(0.0, f64::max);
    let decades = || points.iter().map(|point| point.millis.log10());
    let bottom = 10_f64.powf(decades().fold(f64::MAX, f64::min).floor());
    let top = 10_f64.powf(decades().fold(f64::MIN, f64::max).ceil());

    let canvas = SVGBackend::new(file, (720, 420)).into_drawing_area();
    // A background of its own keeps it readable on a dark page.
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(20)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..fastest * 1.05, (bottom..top).log_scale())?;
    chart
        .configure_mesh()
        .x_desc("sagas a second")
        .y_desc("median latency, ms")
        .x_label_formatter(&|rate| format!("{rate:.0}"))
        .y_label_formatter(&|millis| format!("{}", *millis as f32))
        .label_style(FONT)
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    for (system, colour) in LINES {
        let own = points.iter().filter(|point| point.system == system);
        let line: Vec<_> = own.map(|point| (point.per_second, point.millis)).collect();
        if !line.is_empty() {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(line, style).point_size(3))?
                .label(system.to_string())
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(FONT)
        .background_style(WHITE.mix(0.8))
        .draw()?;
    Ok(canvas.present()?)
}
