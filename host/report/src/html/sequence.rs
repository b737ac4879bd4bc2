//! A sequence diagram, as SVG: a line for each party, and a row for each event.

use crun_core::figure::{Event, Lane, Reach, Sequence, Tone};
use maud::{Markup, html};

use super::{clipped, text};
use crate::text::count;

// In pixels. Labels are set in a monospaced font, so their widths are known.
const GUTTER: usize = 84;
const FULL_WIDTH: usize = 950;
const LEAST_LANE_WIDTH: usize = 120;
const LABEL_WIDTH: usize = 380;
const ROW: usize = 30;
const HEADING: usize = 46;
const CHAR_WIDTH: f64 = 7.3;

struct Layout {
    lanes: usize,
    lane_width: usize,
}

pub(super) fn draw(Sequence { lanes, events }: &Sequence, label: &str) -> Markup {
    let layout = Layout::new(lanes.len().max(1));
    let (width, height) = (layout.width(), events.with_gap().count() * ROW + ROW / 3);
    let earlier = [None].into_iter().chain(events.with_gap());
    html! {
        p.legend {
            span { "→ a message, as it arrives" } span.injected { "⇢ an injected fault" }
            span.refusal { "✕ lost or refused" } span { "▮ unreachable" }
        }
        div.sequence tabindex="0" role="group" aria-label=(label) {
            svg.lanes width=(width) height=(HEADING) {
                @for (index, lane) in lanes.iter().enumerate() { (layout.heading(index, lane)) }
            }
            svg width=(width) height=(height) {
                @for lane in 0..lanes.len() { path.life d={ "M" (layout.x(lane)) " 0v" (height) } {} }
                @for (row, (event, earlier)) in events.with_gap().zip(earlier).enumerate() {
                    g transform={ "translate(0 " (row * ROW) ")" } class=[event.and_then(class)] {
                        @if let Some(event) = event { (layout.row(event, earlier)) }
                        @else { (layout.band(&format!("{} left out", count(events.left_out, "event")))) }
                    }
                }
            }
        }
    }
}

fn class(event: &Event) -> Option<&'static str> {
    match event.tone {
        Tone::Plain => None,
        Tone::Success => Some("success"),
        Tone::Fault => Some("injected"),
        Tone::Refusal => Some("refusal"),
    }
}

fn caption(Event { label, remark, .. }: &Event) -> String {
    if remark.is_empty() { label.clone() } else { format!("{label}: {remark}") }
}

/// As much of `label` as fits in `room`, and its width.
fn fitted(label: &str, room: usize) -> (String, usize) {
    let label = clipped(label, ((room as f64 / CHAR_WIDTH) as usize).saturating_sub(5));
    let width = (label.chars().count() as f64 * CHAR_WIDTH) as usize;
    (label, width + 14)
}

impl Layout {
    fn new(lanes: usize) -> Self {
        Self { lanes, lane_width: ((FULL_WIDTH - GUTTER) / lanes).max(LEAST_LANE_WIDTH) }
    }

    fn width(&self) -> usize {
        GUTTER + self.lanes * self.lane_width
    }

    fn x(&self, lane: usize) -> usize {
        GUTTER + lane * self.lane_width + self.lane_width / 2
    }

    fn heading(&self, index: usize, Lane { name, role }: &Lane) -> Markup {
        html! { g {
            title { (text(name)) }
            text.name x=(self.x(index)) y="20" { (fitted(name, self.lane_width).0) }
            text x=(self.x(index)) y="36" { (fitted(role, self.lane_width).0) }
        } }
    }

    fn row(&self, event: &Event, earlier: Option<&Event>) -> Markup {
        let caption = caption(event);
        html! {
            title { (text(&caption)) @if !event.hint.is_empty() { "\n" (event.hint) } }
            @for lane in &event.absent {
                rect.away x=(self.x(*lane) - 5) y="0" width="10" height=(ROW) {}
            }
            @if earlier.is_none_or(|earlier| earlier.time != event.time) {
                text.time x="8" y="20" { (event.time) " ms" }
            }
            @match event.reach {
                Reach::All => (self.band(&caption)),
                Reach::Lane(lane) => (self.pill(self.x(lane), &caption)),
                Reach::Message { from, to, lost } if from != to => {
                    (self.arrow(self.x(from), self.x(to), lost, &caption))
                },
                Reach::Message { to, .. } => (self.pill(self.x(to), &format!("↩ {caption}"))),
            }
        }
    }

    fn band(&self, caption: &str) -> Markup {
        let room = self.width() - GUTTER - 8;
        html! {
            rect.band x=(GUTTER) y="5" width=(room) height="22" rx="4" {}
            text x=(GUTTER + room / 2) y="20" { (fitted(caption, room).0) }
        }
    }

    /// Centred on `x`, or as near as the edges allow.
    fn place(&self, x: usize, caption: &str) -> (String, usize, usize) {
        let (caption, width) = fitted(caption, LABEL_WIDTH.min(self.width() - GUTTER));
        let x = x.min(self.width().saturating_sub(width / 2 + 4)).max(GUTTER + width / 2);
        (caption, x, width)
    }

    fn pill(&self, x: usize, caption: &str) -> Markup {
        let (caption, x, width) = self.place(x, caption);
        html! {
            rect x=(x - width / 2) y="6" width=(width) height="20" rx="10" {}
            text x=(x) y="20" { (caption) }
        }
    }

    fn arrow(&self, from: usize, to: usize, lost: bool, caption: &str) -> Markup {
        let (caption, middle, _) = self.place(from.midpoint(to), caption);
        let back: isize = if from < to { -1 } else { 1 };
        let end = to.saturating_add_signed(back * if lost { 24 } else { 2 });
        let tip = if lost {
            "m-5-5l10 10m0-10l-10 10".into()
        } else {
            format!("m{0} -4L{end} 23l{0} 4", back * 8)
        };
        html! {
            path.shaft d={ "M" (from) " 23H" (end) } {}
            path d={ "M" (end) " 23" (tip) } {}
            text.over x=(middle) y="17" { (caption) }
        }
    }
}
