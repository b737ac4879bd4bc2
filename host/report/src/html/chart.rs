//! Lines and marks over the ticks of a run, as SVG. It needs the rules of [`THEME`](super::THEME).
//!
//! Places are percentages, so one drawing fits any width and its labels keep their size.

use std::fmt::Write;

use crun_core::figure::{Chart, Point, Series, Style};
use maud::{Markup, html};

const VALUE_LABELS: f64 = 7.0;
/// The digits of all the ticks' labels, which must fit on a phone.
const TICK_DIGITS: usize = 27;
const DIGIT_WIDTH: usize = 8;
/// A line is drawn on a square of this side, and stretched.
const GRID: f64 = 2000.0;

struct Scale {
    last_tick: f64,
    low: f64,
    high: f64,
}

pub fn draw(Chart { ticks, unit, series }: &Chart, label: &str) -> Markup {
    let drawn = Vec::from_iter(series.iter().map(|series| (series, series.points())));
    let scale = Scale::new(*ticks, drawn.iter().flat_map(|(_, points)| points));
    let values = scale.value_labels(unit);
    let longest = values.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
    let tick_labels = (TICK_DIGITS / ticks.to_string().len().max(3)) as f64;
    let tick_step = round_step(scale.last_tick / tick_labels).max(1.0) as usize;
    let is_thinned = series.iter().any(Series::is_thinned);
    html! {
        p.legend {
            @for series in series { (legend(series)) }
            @if is_thinned { span { "thinned from " (ticks) " ticks, keeping the highs and lows" } }
        }
        div.chart role="img" aria-label=(label) {
            svg.values width=(longest * DIGIT_WIDTH + 8) {
                @for (y, label) in &values { text x="100%" dx="-8" y=(percent(*y)) { (label) } }
            }
            svg.plot {
                @for (y, _) in &values { line x2="100%" y1=(percent(*y)) y2=(percent(*y)) {} }
                @for tick in (0..*ticks).step_by(tick_step) {
                    text x=(percent(scale.x(tick))) y="100%" dy="17" { @if tick == 0 { "tick " } (tick) }
                }
                @for (series, points) in &drawn { g class=(class(series.style)) {
                    @if series.style.is_line() { (scale.line(points)) }
                    @else { @for point in points { (scale.mark(*point, series.style)) } }
                } }
            }
        }
    }
}

fn class(style: Style) -> &'static str {
    match style {
        Style::Line => "line",
        Style::Reference => "reference",
        Style::Up => "up",
        Style::Down => "down",
        Style::Dot => "dot",
    }
}

fn legend(series: &Series) -> Markup {
    let sign = match series.style {
        Style::Line => "━",
        Style::Reference => "─",
        Style::Up => "▲",
        Style::Down => "▼",
        Style::Dot => "●",
    };
    html! { @if series.given() > 0 { span class=(class(series.style)) {
        (sign) " " (series.name) @if !series.style.is_line() { " (" (series.given()) ")" }
    } } }
}

fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// The least of 1, 2 or 5 times a power of ten that is not below `step`.
fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|times| times * power >= step).unwrap_or(10.0) * power
}

impl Scale {
    fn new<'a>(ticks: usize, points: impl Iterator<Item = &'a Point> + Clone) -> Self {
        // So that no difference overflows.
        let values = points.map(|(_, value)| value.clamp(-1e300, 1e300));
        let low = values.clone().reduce(f64::min).unwrap_or(0.0);
        let high = values.reduce(f64::max).unwrap_or(0.0);
        // A flat line still needs a range.
        let room = ((high - low) * 0.08).max(high.abs() * 2e-4);
        let room = if room.is_normal() { room } else { 1.0 };
        Self { last_tick: (ticks.max(2) - 1) as f64, low: low - room, high: high + room }
    }

    fn x(&self, tick: usize) -> f64 {
        tick as f64 / self.last_tick
    }

    /// From the top.
    fn y(&self, value: f64) -> f64 {
        ((self.high - value) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    fn value_labels(&self, unit: &str) -> Vec<(f64, String)> {
        let step = round_step((self.high - self.low) / VALUE_LABELS);
        let (magnitude, largest) = (step.log10().floor(), self.high.abs().max(self.low.abs()));
        let label = |value: f64| match largest < 1e10 && step >= 1e-7 {
            true => format!("{value:.*}{unit}", -magnitude as usize),
            false => format!("{value:.*e}{unit}", (largest.log10().floor() - magnitude) as usize),
        };
        let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let values = multiples.map(|multiple| multiple as f64 * step);
        values.map(|value| (self.y(value), label(value))).collect()
    }

    fn line(&self, points: &[Point]) -> Markup {
        let mut path = String::new();
        for (tick, value) in points {
            let (x, y) = (self.x(*tick) * GRID, self.y(*value) * GRID);
            let _ = write!(path, "{},{} ", x.round() as u32, y.round() as u32);
        }
        html! {
            svg viewBox={ "0 0 " (GRID) " " (GRID) } preserveAspectRatio="none" {
                polyline points=(path) {}
            }
            @if let Some((tick, value)) = points.last() {
                circle cx=(percent(self.x(*tick))) cy=(percent(self.y(*value))) r="2.5" {}
            }
        }
    }

    fn mark(&self, (tick, value): Point, style: Style) -> Markup {
        html! { svg x=(percent(self.x(tick))) y=(percent(self.y(value))) { @match style {
            Style::Up => polygon points="0,4 -5,13 5,13" {},
            Style::Down => polygon points="0,-4 -5,-13 5,-13" {},
            _ => circle r="4.5" {},
        } } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flat_tiny_and_vast_series_are_drawn_with_labels_that_differ() {
        let cases = [
            [0.0, 0.0],
            [1e-12, 1e-12],
            [-1e40, 1e4],
            [-5.0, -5.0],
            [f64::NAN, 1.0],
            [f64::MIN, f64::MAX],
            [1e15, 1e15 + 1.0],
        ];
        for values in cases {
            let mut series = Series::new("value", Style::Line, 2);
            (0..).zip(values).for_each(|(tick, value)| series.push(tick, value));
            let mut labels = Scale::new(2, series.points().iter()).value_labels("");
            let count = labels.len();
            labels.dedup_by_key(|(_, label)| label.clone());
            assert!((2..=8).contains(&count) && labels.len() == count, "{values:?}: {labels:?}");
            let svg = draw(&Chart { ticks: 2, unit: "", series: vec![series] }, "").0;
            assert!(svg.contains("<polyline") && !svg.contains("NaN"), "{values:?}");
        }
    }
}
