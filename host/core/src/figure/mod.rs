//! What a domain has the HTML report draw. A figure's size does not grow with its scenario's.

mod chart;
mod sequence;

pub use chart::{Chart, Point, Series, Style};
pub use sequence::{Event, Lane, Reach, Sequence, Tone};

use crate::excerpt::Excerpt;
use crate::secrets::Secrets;

/// Those of one scenario.
pub type Figures = Excerpt<Figure, 6, 6>;

#[derive(Clone, Debug)]
pub struct Figure {
    pub title: String,
    /// Named values to show beside the title.
    pub facts: Vec<(&'static str, String)>,
    pub drawing: Drawing,
}

#[derive(Clone, Debug)]
pub enum Drawing {
    Sequence(Sequence),
    /// Its values are shown as they are, so they must not be amounts.
    Chart(Chart),
}

impl Figure {
    /// Masks the secrets in each text that a script may have built.
    pub fn mask(&mut self, secrets: &Secrets) {
        let mask = |text: &mut String| *text = secrets.mask_distinctive(text);
        mask(&mut self.title);
        self.facts.iter_mut().for_each(|(_, value)| mask(value));
        if let Drawing::Sequence(Sequence { lanes, events }) = &mut self.drawing {
            lanes.iter_mut().flat_map(|lane| [&mut lane.name, &mut lane.role]).for_each(mask);
            events
                .iter_mut()
                .flat_map(|event| [&mut event.label, &mut event.remark])
                .for_each(mask);
        }
    }
}
