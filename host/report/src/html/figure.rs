//! The frame around what a domain drew.

use crun_core::excerpt::Excerpt;
use crun_core::figure::{Drawing, Figure, Figures};
use maud::{Markup, html};
use serde_json::Value;

use super::{chart, sequence, text};
use crate::ir;
use crate::text::count;

pub(super) fn all(figures: &Figures) -> Markup {
    html! { @for figure in figures.with_gap() {
        @if let Some(figure) = figure { (one(figure)) }
        @else { p.gap { (count(figures.left_out, "figure")) " left out" } }
    } }
}

fn one(Figure { title, facts, drawing }: &Figure) -> Markup {
    let title = text(title);
    html! { figure {
        figcaption {
            h3 { (title) }
            @for (name, value) in facts { " " span { (name) " " b { (text(value)) } } }
        }
        @match drawing {
            Drawing::Sequence(drawn) => (sequence::draw(drawn, &title)),
            Drawing::Chart(drawn) => (chart::draw(drawn, &title)),
        }
    } }
}

pub(super) fn outline(document: &Value) -> Markup {
    let lines: Excerpt<_> = ir::outline(document).into_iter().collect();
    html! {
        h3 { "World" }
        pre { @for line in lines.with_gap() {
            @if let Some(line) = line { (text(line)) "\n" }
            @else { (count(lines.left_out, "line")) " left out\n" }
        } }
    }
}
